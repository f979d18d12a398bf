//go:build linux

package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cellserver/cellserver/internal/dev/bench/traffic"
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
	words := strings.Fields(strings.Join(r.on("key"), " ")) // a script has several lines
	return fmt.Sprintf("%.120s", strings.Join(words, " "))
}

// on returns the command for a key.
func (r request) on(key string) []string {
	command := slices.Clone(r.command)
	for i := range command {
		command[i] = strings.ReplaceAll(command[i], traffic.KeyWord, key)
	}
	return command
}

func (r request) template(clock *traffic.Clock) *traffic.Template {
	return traffic.NewTemplate(r.command, clock)
}
