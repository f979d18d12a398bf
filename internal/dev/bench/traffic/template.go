// Package traffic is the requests that benchmarks send, over TCP and in process.
package traffic

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

const (
	// KeyWord stands for the key in a command.
	KeyWord = "{key}"
	// KeyPrefix and then a number in eight digits make a key, 21 bytes in all.
	KeyPrefix = "benchmark:id:"

	// nowWord stands for the time of a Clock, as Unix milliseconds.
	nowWord   = "{now}"
	nowPrefix = "17900"

	noDigits = "########"
)

// A Clock is a client's time. It moves a millisecond with each request, so that what
// a limiter holds does not depend on how fast the server is.
type Clock int

// A Template is an encoded request, with the places where the digits of its key and its time go.
type Template struct {
	encoded      []byte
	keyAt, nowAt []int
	clock        *Clock
}

// NewTemplate encodes a command. The clock may be nil unless the command tells the time.
func NewTemplate(command []string, clock *Clock) *Template {
	placeholders := strings.NewReplacer(KeyWord, KeyPrefix+noDigits, nowWord, nowPrefix+noDigits)
	command = slices.Clone(command)
	for i, arg := range command {
		command[i] = placeholders.Replace(arg)
	}
	encoded := testkit.AppendCommand(nil, command...)
	return &Template{encoded, digitsAfter(KeyPrefix, encoded), digitsAfter(nowPrefix, encoded), clock}
}

// NewForeignTemplate is for another protocol than RESP. encode must leave the key's bytes as they are.
func NewForeignTemplate(encode func(key string) []byte) *Template {
	encoded := encode(KeyPrefix + noDigits)
	return &Template{encoded: encoded, keyAt: digitsAfter(KeyPrefix, encoded)}
}

func digitsAfter(prefix string, encoded []byte) (places []int) {
	for at := 0; ; {
		distance := bytes.Index(encoded[at:], []byte(prefix+noDigits))
		if distance < 0 {
			return places
		}
		at += distance + len(prefix)
		places = append(places, at)
	}
}

// Append appends the request for a key whose number has at most eight digits.
func (t *Template) Append(buf []byte, key int) []byte {
	start := len(buf)
	buf = append(buf, t.encoded...)
	putDigits(buf[start:], t.keyAt, key)
	if t.nowAt != nil {
		*t.clock++
		putDigits(buf[start:], t.nowAt, int(*t.clock))
	}
	return buf
}

func putDigits(request []byte, places []int, number int) {
	var digits uint64
	for range len(noDigits) {
		digits = digits<<8 | uint64('0'+number%10)
		number /= 10
	}
	for _, at := range places {
		binary.LittleEndian.PutUint64(request[at:], digits)
	}
}
