package commands

import (
	"fmt"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
	"github.com/cellserver/cellserver/internal/script"
)

const gcraScript = `
redis.replicate_commands()
local key = KEYS[1]
local burst, rate, period, cost = ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4])
local interval = period / rate
local time = redis.call("TIME")
local now = (time[1] - 1483228800) + time[2] / 1000000
local due = redis.call("GET", key)
if not due then due = now else due = tonumber(due) end
due = math.max(due, now) + interval * cost
local slack = now - (due - interval * burst)
if slack < 0 then
  return {0, 0, tostring(-slack), tostring(due - now)}
end
redis.call("SET", key, due, "EX", math.ceil(due - now))
return {cost, slack / interval, tostring(-1), tostring(due - now)}`

// BenchmarkScript runs a limiter that is written in Lua, in batches of 32.
func BenchmarkScript(b *testing.B) {
	const depth = 32
	c := newTestClient(b, newTestEngine(b))
	c.Serve(testkit.AppendCommand(nil, "SCRIPT", "LOAD", gcraScript))
	sha := script.Sum([]byte(gcraScript))
	var batch []byte
	for i := range depth {
		batch = testkit.AppendCommand(batch, "EVALSHA", string(sha[:]), "1", fmt.Sprint("rate:", i), "999999999", "7", "60", "1")
	}
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		if i%depth == 0 {
			c.replies = c.replies[:0]
			c.Serve(batch)
		}
	}
}
