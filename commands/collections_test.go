package commands

import (
	"strings"
	"testing"
)

func TestHashAndSetEffects(t *testing.T) {
	e := newTestEngine(t)
	c, effects := newTestClient(t, e), captureEffects(e)
	for _, step := range [][2]string{
		{"HSET h a 1 b x", "[HSET h a 1 b x]"},
		{"HSETNX h a 2", ""},
		{"HDEL h nosuch", ""},
		{"HDEL missing a", ""},
		{"HINCRBY h b 1", ""},
		{"HINCRBY h a 2", "[HINCRBY h a 2]"},
		{"HINCRBYFLOAT h a 0.1", "[HSET h a 3.1]"},
		{"HDEL h a", "[HDEL h a]"},
		{"HDEL h b", "[DEL h]"},
		{"SADD s a b", "[SADD s a b]"},
		{"SADD s a", ""},
		{"SREM s c", ""},
		{"SPOP s 0", ""},
		{"SPOP missing", ""},
		{"SPOP s 2", "[DEL s]"},
	} {
		c.do(step[0])
		if got := effects(); got != step[1] {
			t.Errorf("%s emits %q, want %q", step[0], got, step[1])
		}
	}
	c.do("SADD s a b c")
	effects()
	reply := strings.Fields(c.do("SPOP s 2"))
	if got, want := effects(), "[SREM s "+reply[2]+" "+reply[4]+"]"; got != want {
		t.Errorf("SPOP emits %q, want %q", got, want)
	}
}

func TestCollectionsAreCountedInUsedMemory(t *testing.T) {
	c := newTestClient(t, newTestEngine(t))
	used := func() string {
		_, rest, _ := strings.Cut(c.do("INFO memory"), "used_memory:")
		return strings.Fields(rest)[0]
	}
	c.do("HSET h a 1\nSADD s a")
	long := strings.Repeat("x", 1000)
	for _, step := range [][2]string{{"HSET h b " + long, "HDEL h b"}, {"SADD s " + long, "SREM s " + long}} {
		c.do(step[0] + "\n" + step[1]) // the value stays large from here on
		before := used()
		c.do(step[0])
		grown := used()
		c.do(step[1])
		if after := used(); grown == before || after != before {
			t.Errorf("%.8s: used_memory goes from %s to %s to %s", step[0], before, grown, after)
		}
	}
}

func BenchmarkHashesAndSets(b *testing.B) {
	for _, line := range []string{"INCR n", "HINCRBY h n 1", "HMGET h a b", "HSET h a 1 b 2", "HGET missing a", "SISMEMBER s 2"} {
		b.Run(line, func(b *testing.B) {
			c, request := newTestClient(b, newTestEngine(b)), asArray(line)
			c.do("HSET h a 1 b 2\nSADD s 1 2 3")
			b.ReportAllocs()
			for b.Loop() {
				c.Serve(request)
				c.replies = c.replies[:0]
			}
		})
	}
}
