//go:build linux

package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// record returns the commands that a server's clients send during use.
func record(addr string, use func() error) ([][]string, error) {
	const lastWord = "end of the recording"
	monitor, err := testkit.Dial(addr)
	if err != nil {
		return nil, err
	}
	defer monitor.Close()
	if _, err := monitor.Call("MONITOR"); err != nil {
		return nil, err
	}
	if err := use(); err != nil {
		return nil, err
	}
	if err := monitor.Send("ECHO", lastWord); err != nil {
		return nil, err
	}
	var sent [][]string
	for {
		line, err := monitor.Receive()
		if err != nil || strings.Contains(line.Text, lastWord) {
			return sent, err
		}
		source, quoted, _ := strings.Cut(line.Text, "] ")
		command, err := unquoteAll(quoted)
		if err != nil {
			return nil, fmt.Errorf("MONITOR sent %q: %w", line.Text, err)
		}
		if !strings.HasSuffix(source, " lua") {
			sent = append(sent, command)
		}
	}
}

func unquoteAll(line string) (words []string, err error) {
	for {
		quoted, err := strconv.QuotedPrefix(line)
		if err != nil {
			return nil, err
		}
		word, _ := strconv.Unquote(quoted) // QuotedPrefix has checked it
		words = append(words, word)
		line = strings.TrimPrefix(line[len(quoted):], " ")
		if line == "" {
			return words, nil
		}
	}
}
