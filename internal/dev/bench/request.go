//go:build linux

package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

const (
	// keyWord stands for the key, once, in a request's command.
	keyWord = "{key}"
	// A key is keyPrefix and then its number in eight digits, 21 bytes in all.
	keyPrefix = "benchmark:id:"
)

// request is a command to repeat with different keys, and the reply that each must get.
type request struct {
	command []string
	reply   replyPattern
}

func newRequest(command string, reply replyPattern) request {
	return request{strings.Fields(command), reply}
}

func (r request) String() string {
	return fmt.Sprintf("%.120s", strings.Join(r.on("key"), " "))
}

// on returns the command for a key.
func (r request) on(key string) []string {
	command := slices.Clone(r.command)
	for i := range command {
		command[i] = strings.Replace(command[i], keyWord, key, 1)
	}
	return command
}

// template is an encoded request, with the place where a key's digits go.
type template struct {
	encoded  []byte
	digitsAt int
}

func (r request) template() template {
	const firstKey = keyPrefix + "00000000"
	encoded := testkit.AppendCommand(nil, r.on(firstKey)...)
	return template{encoded, bytes.Index(encoded, []byte(firstKey)) + len(keyPrefix)}
}

// appendTo appends the request for a key whose number has at most eight digits.
func (t template) appendTo(buf []byte, key int) []byte {
	var digits uint64
	for range 8 {
		digits = digits<<8 | uint64('0'+key%10)
		key /= 10
	}
	at := len(buf) + t.digitsAt
	buf = append(buf, t.encoded...)
	binary.LittleEndian.PutUint64(buf[at:], digits)
	return buf
}
