package persistence_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
)

// A workload makes random transactions over a few keys.
type workload struct {
	*rand.Rand
	placeholder *regexp.Regexp
}

func newWorkload(seed uint64) workload {
	return workload{rand.New(rand.NewPCG(seed, 0)), regexp.MustCompile(`<\w+>`)}
}

func (w workload) oneOf(choices ...string) string { return choices[w.IntN(len(choices))] }

// transaction returns a SELECT and then one command, MULTI or script.
func (w workload) transaction() string {
	body := w.command()
	switch w.IntN(8) {
	case 0, 1:
		body = strings.Join([]string{"MULTI", body, w.command(), "SELECT <db>", w.command(), "EXEC"}, "\n")
	case 2:
		body = `EVAL "redis.call('INCR', KEYS[1]) redis.call('SELECT', <db>) redis.call('RPUSH', KEYS[2], ARGV[1])" 2 counter list <text>`
	}
	return w.placeholder.ReplaceAllStringFunc("SELECT <db>\n"+body, w.fill)
}

func (w workload) command() string {
	if w.IntN(60) == 0 {
		return w.oneOf("FLUSHDB", "FLUSHDB", "FLUSHALL")
	}
	return w.oneOf(
		"CL.THROTTLE limiter 20 1 <n>", "CL.THROTTLE limiter 20 3 7 2",
		"SET string <text>", "SET string <text> EX <n>", "APPEND string <text>", "SETRANGE string <n> <n>",
		"SETBIT string <n> 1", "MSET string <text> counter <n>", "INCRBY counter <n>",
		"CL.SEEN seen 600000 0.001 ITEMS <n> <text>",
		"BF.ADD filter <text>", "BF.INSERT filter CAPACITY 2 ITEMS <n> <n> <n>",
		"CF.INSERT cuckoo CAPACITY 4 ITEMS <n> <n> <n>", "CF.DEL cuckoo <n>", "CF.COMPACT cuckoo",
		"HSET hash <n> <text>", "HINCRBYFLOAT hash sum 0.<n>", "HDEL hash <n>",
		"SADD set <n> <n> <text>", "SPOP set", "RPUSH list <text> <n>", "LPOP list",
		"ZADD zset <n> <text>", "ZINCRBY zset 0.1 <n>", "ZPOPMIN zset",
		"EXPIRE <key> <n>", "PERSIST <key>", "DEL <key>", "RENAME <key> spare",
		"COPY <key> spare DB <db> REPLACE", "MOVE <key> <db>")
}

func (w workload) fill(placeholder string) string {
	switch placeholder {
	case "<db>":
		return fmt.Sprint(w.IntN(databases))
	case "<key>":
		return w.oneOf("limiter", "string", "counter", "filter", "hash", "set", "list", "zset")
	case "<text>": // some span several sectors
		return strings.Repeat(fmt.Sprint("t", w.IntN(100)), 1+w.IntN(2)*w.IntN(2)*w.IntN(400))
	default:
		return fmt.Sprint(1 + w.IntN(20))
	}
}
