//go:build linux

package main

import (
	"strings"
	"testing"
	"time"
)

const allowed = "*5\r\n:0\r\n:1000000\r\n:999998\r\n:-1\r\n:1200\r\n"

func throttlePattern() replyPattern { return scenarios(1, 1)[0].ours.measured.reply }

func TestRepliesSplitAtAnyByte(t *testing.T) {
	data := []byte(strings.Repeat(allowed, 3))
	for cut := range data {
		c := replyChecker{pattern: throttlePattern()}
		first, firstErr := c.check(data[:cut])
		rest, restErr := c.check(data[cut:])
		if firstErr != nil || restErr != nil || first != cut/len(allowed) || first+rest != 3 {
			t.Errorf("cut at %d: %d and %d replies, errors %v and %v", cut, first, rest, firstErr, restErr)
		}
	}
}

func TestWrongRepliesAreCaught(t *testing.T) {
	for _, test := range []struct {
		pattern     replyPattern
		right, then string
	}{
		{throttlePattern(), allowed, "*5\r\n:1\r\n:1000000\r\n:0\r\n:600\r\n:1200\r\n"},
		{"+OK\r\n", "+OK\r\n", "-ERR unknown command\r\n"},
		{"$5\r\nvalue\r\n", "$5\r\nvalue\r\n", "$-1\r\n"},
		{":#\r\n", ":12\r\n", ":\r\n"},
		{":#\r\n", ":12\r\n", ":#\r\n"},
		{":#\r\n", ":12\r\n", ":-1\r\n"},
		{":#\r\n", ":12\r\n", ":1x\r\n"},
		{":?\r\n", ":0\r\n", ":2\r\n"},
		{":?\r\n", ":1\r\n", ":10\r\n"},
	} {
		c := replyChecker{pattern: test.pattern}
		if n, err := c.check([]byte(test.right + test.then)); n != 1 || err == nil {
			t.Errorf("%q against %q: %d replies, error %v", test.right+test.then, test.pattern, n, err)
		}
	}
}

func TestQueuedRequestsCarryTheirKeys(t *testing.T) {
	keys := []int{7, 12345678}
	nextKey := func() int {
		key := keys[0]
		keys = keys[1:]
		return key
	}
	var s stream
	s.queue(newRequest("SET {key} v", "").template(nil), nextKey, 2, 0)
	want := "*3\r\n$3\r\nSET\r\n$21\r\nbenchmark:id:00000007\r\n$1\r\nv\r\n" +
		"*3\r\n$3\r\nSET\r\n$21\r\nbenchmark:id:12345678\r\n$1\r\nv\r\n"
	if string(s.unsent) != want {
		t.Errorf("got %q, want %q", s.unsent, want)
	}
}

func TestLatencyCountsFromWhenEachRequestWasDue(t *testing.T) {
	ping := newRequest("ECHO {key}", "+\r\n")
	s := stream{checker: replyChecker{pattern: ping.reply}}
	firstKey := func() int { return 0 }
	s.queue(ping.template(nil), firstKey, 2, 10)
	s.queue(ping.template(nil), firstKey, 2, 30)

	var got, want histogram
	for _, step := range []struct {
		data      string
		now       time.Duration
		latencies []time.Duration
		idle      bool
	}{
		{"+\r\n+", 50, []time.Duration{40}, false},
		{"\r\n+\r\n", 100, []time.Duration{90, 70}, false},
		{"+\r\n", 110, []time.Duration{80}, true},
	} {
		for _, latency := range step.latencies {
			want.add(latency, 1)
		}
		if err := s.receive([]byte(step.data), step.now, &got); err != nil || got != want || s.idle() != step.idle {
			t.Fatalf("at %d: error %v, idle %v, latencies right: %v", step.now, err, s.idle(), got == want)
		}
	}
	if err := s.receive([]byte("+\r\n"), 120, &got); err == nil {
		t.Error("a reply to no request was accepted")
	}
}
