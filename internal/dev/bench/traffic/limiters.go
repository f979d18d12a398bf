package traffic

import (
	"crypto/sha1"
	_ "embed"
	"fmt"
	"strings"
)

var (
	//go:embed gcra.lua
	gcraScript string
	//go:embed counter.lua
	counterScript string
	//go:embed bucket.lua
	bucketScript string
	//go:embed log.lua
	logScript string
	//go:embed json.lua
	jsonScript string
)

// A Limiter is a script as users write it, with arguments for which every call is allowed, and so writes.
type Limiter struct {
	Name string
	// Reply is that of an allowed call, with # for each number that varies.
	Reply string
	// Keys, if set, is the number of keys that the arguments are meant for.
	Keys int
	// WarmUp is how many calls on random keys it takes to reach a steady state, once every key exists.
	WarmUp int

	script, args string
}

const allowedAndRemaining = "*2\r\n:1\r\n:#\r\n"

// Limiters has one of each common shape.
func Limiters() []Limiter {
	return []Limiter{
		{Name: "gcra", script: gcraScript, args: "1000000 1 600", Reply: "*4\r\n:0\r\n:#\r\n:-1\r\n:#\r\n"},
		{Name: "counter", script: counterScript, args: "1000000 600", Reply: "*3\r\n:1\r\n:#\r\n:0\r\n"},
		Bucket(),
		Log(10_000, 50),
		{Name: "json", script: jsonScript, args: "1000000 0.007 1", Reply: allowedAndRemaining},
	}
}

// Bucket refills so slowly that it is never full, and so stores fractions of a token.
func Bucket() Limiter {
	return Limiter{Name: "bucket", script: bucketScript, args: "1000000 0.0007 {now} 1", Reply: allowedAndRemaining}
}

// Log keeps so many entries for each key, on average. Each call then adds one, and on average trims one.
func Log(keys, length int) Limiter {
	window := keys * length
	return Limiter{Name: "log", script: logScript, args: fmt.Sprintf("%d %d {now} request:{now}", 4*length, window),
		Reply: allowedAndRemaining, Keys: keys, WarmUp: window}
}

// AsScript returns the command that loads the limiter, and the one that calls it.
func (l Limiter) AsScript() (load, call []string) {
	return []string{"SCRIPT", "LOAD", l.script}, l.call("EVALSHA", fmt.Sprintf("%x", sha1.Sum([]byte(l.script))))
}

// AsFunction is AsScript for a library of one function.
func (l Limiter) AsFunction() (load, call []string) {
	library := fmt.Sprintf("#!lua name=%s\nredis.register_function('%[1]s', function(KEYS, ARGV)\n%send)\n", l.Name, l.script)
	return []string{"FUNCTION", "LOAD", library}, l.call("FCALL", l.Name)
}

func (l Limiter) call(command, name string) []string {
	return append([]string{command, name, "1", KeyWord}, strings.Fields(l.args)...)
}
