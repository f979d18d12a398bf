//go:build linux

package main

import (
	_ "embed"
	"strings"

	"github.com/cellserver/cellserver/internal/dev/bench/traffic"
	"github.com/cellserver/cellserver/internal/dev/testkit"
)

//go:embed idioms.lua
var idioms string

// scriptScenario runs the same limiter on both sides.
func scriptScenario(name string, work workload) scenario {
	return scenario{name: name, pace: pace{pipeline: 32}, ours: work, yardstick: work, goals: []goal{speedup(1.5)}}
}

func limiterScenarios() (list []scenario) {
	for _, l := range traffic.Limiters() {
		list = append(list, scriptScenario("lua-"+l.Name, limiterLoad(l, l.AsScript)))
	}
	bucket := traffic.Bucket()
	return append(list, scriptScenario("function-"+bucket.Name, limiterLoad(bucket, bucket.AsFunction)))
}

func limiterLoad(l traffic.Limiter, form func() (load, call []string)) workload {
	load, call := form()
	work := repeat(request{command: call, reply: replyPattern(l.Reply)})
	work.setup, work.keys, work.warmUp = [][]string{load}, l.Keys, l.WarmUp
	return work
}

func idiomScenarios() (list []scenario) {
	goals := []goal{cpuRatio(2)}
	for _, section := range strings.Split(idioms, "\n-- idiom: ")[1:] {
		name, script, _ := strings.Cut(section, "\n")
		list = append(list, scenario{name: "idiom-" + name, pace: pace{pipeline: 1}, connections: 1, learn: learnResult(script), goals: goals})
	}
	// The key in its text makes each script a new one.
	const fresh = `local name, limit = '{key}', 10
		local count = tonumber(redis.call('GET', name)) or 0
		if count >= limit then return {0, 0} end
		return {1, limit - count - 1}`
	compiling := repeat(request{command: []string{"EVAL", fresh, "0"}, reply: "*2\r\n:1\r\n:9\r\n"}).on(1)
	compiling.newKeys = true
	return append(list, scenario{name: "idiom-compile", pace: pace{pipeline: 32}, ours: compiling, yardstick: compiling, goals: goals})
}

// learnResult asks once what a script returns. Both sides must then return that every time.
func learnResult(script string) func(*testkit.Process) (workload, error) {
	return func(server *testkit.Process) (workload, error) {
		eval := request{command: []string{"EVAL", script, "1", traffic.KeyWord}}
		reply, err := call(server, eval.on("key")...)
		eval.reply = replyPattern(reply.Wire)
		return repeat(eval).on(1), err
	}
}
