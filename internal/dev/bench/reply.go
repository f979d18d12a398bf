//go:build linux

package main

import "fmt"

// replyPattern is a reply as it appears on the wire, where # stands for one or more digits,
// ? for 0 or 1, and ~ for the rest of a line.
type replyPattern string

// replyChecker holds a stream of replies to a pattern. The stream may be split at any byte.
type replyChecker struct {
	pattern  replyPattern
	at       int  // the next byte of the pattern
	inNumber bool // the # before at may take more digits
}

// check consumes data and returns the number of replies that it completed.
func (c *replyChecker) check(data []byte) (int, error) {
	replies, pattern, at, inNumber := 0, c.pattern, c.at, c.inNumber
	for i, got := range data {
		digit := '0' <= got && got <= '9'
		if inNumber && digit {
			continue
		}
		if pattern[at] == '~' {
			if got != '\r' {
				continue
			}
			at++
		}
		want := pattern[at]
		inNumber = want == '#'
		matches := got == want
		switch want {
		case '#':
			matches = digit
		case '?':
			matches = got == '0' || got == '1'
		}
		if !matches {
			return replies, fmt.Errorf("wrong reply: want %q, got %.120q after %q", pattern, data[i:], pattern[:at])
		}
		at++
		if at == len(pattern) {
			at = 0
			replies++
		}
	}
	c.at, c.inNumber = at, inNumber
	return replies, nil
}
