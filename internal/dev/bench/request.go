//go:build linux

package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cellserver/cellserver/internal/dev/bench/traffic"
)

// protocol is how a request is sent.
type protocol int

const (
	overRESP protocol = iota
	overHTTP
	overGRPC
)

// request is a command to repeat with different keys, and the reply that each must get.
type request struct {
	protocol protocol
	command  []string // over HTTP and gRPC, only for the report
	reply    replyPattern
	// limit takes the place of reply over gRPC. The answer must be OK and name this limit, or none if it is 0.
	limit uint32
}

func newRequest(command string, reply replyPattern) request {
	return request{command: strings.Fields(command), reply: reply}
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
	switch r.protocol {
	case overHTTP:
		return traffic.NewForeignTemplate(encodeCheck)
	case overGRPC:
		return traffic.NewForeignTemplate(encodeShouldRateLimit)
	}
	return traffic.NewTemplate(r.command, clock)
}
