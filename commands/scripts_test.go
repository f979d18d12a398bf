package commands

import (
	"context"
	"fmt"
	"log/slog"
	"runtime"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
	"github.com/cellserver/cellserver/internal/script"
)

func (c *testClient) eval(text string) string {
	return c.do(string(testkit.AppendCommand(nil, "EVAL", text, "0")))
}

// startBusyScript returns once another client has been told BUSY.
func startBusyScript(t *testing.T, e *Engine, text string) (other *testClient, reply <-chan string) {
	runner, other := newTestClient(t, e), newTestClient(t, e)
	other.expect("CONFIG SET lua-time-limit 1", "+OK")
	done := make(chan string, 1)
	go func() { done <- runner.eval(text) }()
	for !strings.HasPrefix(other.do("GET k"), "-BUSY") {
		if len(done) > 0 {
			t.Fatalf("%s ended by itself: %s", text, <-done)
		}
		runtime.Gosched()
	}
	return other, done
}

func TestScriptKillEndsWhatHasNotWritten(t *testing.T) {
	e := newTestEngine(t)
	for _, text := range []string{
		"while true do end",
		"while true do redis.call('get', 'k') end",
		"while true do pcall(function() while true do end end) end",
		"local function f() while true do end end xpcall(f, f) f()",
		"local function f() return f() end f()",
		"coroutine.wrap(function() coroutine.yield() end)() coroutine.wrap(function() while true do end end)()",
		"return string.rep('a', 5000):find('.-.-.-.-b')",
		"local t = {} for i = 1, 60 do t = {t, t} end return t",
	} {
		other, reply := startBusyScript(t, e, text)
		other.expect("SCRIPT KILL", "+OK")
		if got := <-reply; !strings.HasPrefix(got, "-ERR Script killed by user with SCRIPT KILL...") {
			t.Errorf("%s: %.200s", text, got)
		}
		other.expect("CONFIG SET busy-reply-threshold 0\nSCRIPT KILL\nEVAL 'return 1' 0", "+OK -NOTBUSY No scripts in execution right now. :1")
	}
}

type scriptLog chan string

func (l scriptLog) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

func TestOnlyStoppingEndsAScriptThatWrote(t *testing.T) {
	e, log := newTestEngine(t), make(scriptLog, 2)
	e.inner().Host().Log = slog.New(slog.NewTextHandler(log, nil))
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	loaded, _ := e.Start(ctx)
	<-loaded
	other, reply := startBusyScript(t, e, "redis.call('set', 'k', 1) redis.log(redis.LOG_WARNING, 'written') while true do end")
	for line := range log {
		if strings.Contains(line, "written") {
			break
		}
	}
	if got := other.do("SCRIPT KILL"); !strings.HasPrefix(got, "-UNKILLABLE") {
		t.Errorf("SCRIPT KILL: %s", got)
	}
	stop()
	if got := <-reply; got != "-ERR The server is shutting down\r\n" {
		t.Errorf("the script answered %s", got)
	}
}

func TestScriptEffectsAreOneUnit(t *testing.T) {
	e := newTestEngine(t)
	c, effects := newTestClient(t, e), captureEffects(e)
	c.eval("redis.call('set', 'a', 1) redis.call('get', 'a') redis.call('del', 'a') error('late')")
	if got := effects(); strings.Contains(got, "\n") || !strings.HasSuffix(strings.ToUpper(got), "[SET A 1][DEL A]") {
		t.Errorf("effects: %s", got)
	}
}

func TestScriptsPastALimitGetAnError(t *testing.T) {
	c := newTestClient(t, newTestEngine(t))
	for text, want := range map[string]string{
		"local function f() f() end f()": "stack overflow",
		"local function f(...) return f(" + strings.Repeat("1, ", 150) + "...) end f(unpack({}, 1, 7000))": "stack overflow",
		"local function f() local " + strings.Repeat("a, ", 100) + "b f() end f()":                         "stack overflow",
		"local function f(...) f(1, ...) end f()":                                                          "stack overflow",
		"local function f() string.gsub('a', 'a', f) end f()":                                              "stack overflow",
		"local t = {} t[1] = t return t":                                                                   "reached lua stack limit",
		"local t = {} t.map = {t} return t":                                                                "reached lua stack limit",
		"return string.rep('x', 2^31 - 1)":                                                                 "not enough memory",
		"return " + strings.Repeat("not ", 5000) + "1":                                                     "too many syntax levels",
		"return 1" + strings.Repeat("+1", 100000):                                                          "too many syntax levels",
		"return 1" + strings.Repeat(" .. 1", 5000):                                                         "function or expression too complex",
		strings.Repeat(" ", 5<<20):                                                                         "script is longer than",
		"\nreturn +":                                                                                       "Error compiling script (new function): user_script:2: syntax error near '+'",
		"\n\nbreak":                                                                                        "user_script:3: no loop to break",
		"goto x":                                                                                           "user_script:1: parse error near 'x'",
		"\x1bLuaQ":                                                                                         "Error compiling script",
		"error('two\\r\\nlines')":                                                                          "two  lines",
	} {
		if got := c.eval(text); !strings.HasPrefix(got, "-ERR") || !strings.Contains(got, want) {
			t.Errorf("%.80s: %.200s", text, got)
		}
		c.expect("EVAL 'return 1' 0", ":1")
	}
}

func TestScriptsHaveNoLimitOnConstantsInstructionsOrCoroutines(t *testing.T) {
	c := newTestClient(t, newTestEngine(t))
	var constants strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&constants, "%d,", i)
	}
	for _, text := range []string{
		"return #{" + constants.String() + "}",
		"local n = -2e5 for i = 1, 2 do " + strings.Repeat("n = n + 1 ", 150_000) + "end return n",
		"local all = {} for i = 1, 1e5 do all[i] = coroutine.wrap(function() coroutine.yield() end) all[i]() end return #all",
	} {
		if got := c.eval(text); got != ":100000\r\n" {
			t.Errorf("%.80s: %.200s", text, got)
		}
	}
}

func TestEvaluatedScriptsDoNotPushOutLoadedOnes(t *testing.T) {
	c := newTestClient(t, newTestEngine(t))
	name := func(text string) string { return fmt.Sprintf(" %s", script.Sum([]byte(text))) }
	c.eval("return 'loaded'")
	c.do(`SCRIPT LOAD "return 'loaded'"`)
	for i := range 600 {
		c.eval("return 'in use'")
		c.eval(fmt.Sprint("return ", i))
	}
	c.expect("SCRIPT EXISTS"+name("return 'loaded'")+name("return 'in use'")+name("return 100")+name("return 101"), "*4 :1 :1 :0 :1")
}

func TestScriptsLeaveNothingBehind(t *testing.T) {
	c := newTestClient(t, newTestEngine(t))
	c.eval("cjson.encode_number_precision(1) coroutine.wrap(function() coroutine.yield() end)()")
	c.expect("EVAL 'return cjson.encode(123)' 0", "$3 123")
}
