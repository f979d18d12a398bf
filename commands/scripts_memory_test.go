package commands

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

const scriptBound = 2 << 20

func newBoundedServer(t *testing.T) *trialServer {
	s := newTrialServer(t)
	s.expect(fmt.Sprint("CONFIG SET appendonly no script-max-memory ", scriptBound), "+OK")
	s.do("SETRANGE long 100000 x\nSADD set a")
	s.eval("for i = 1, 1000 do redis.call('rpush', 'list', i) end")
	return s
}

// expectWholeBudget runs a script that needs nearly all of it.
func (s *trialServer) expectWholeBudget(after string) {
	s.t.Helper()
	if got := s.eval(fmt.Sprintf("return #('x'):rep(%d) > 0", scriptBound*15/16)); got != ":1\r\n" {
		s.t.Errorf("after %s: %s", after, got)
	}
}

// waysToGrow each go on until they get an error. They have a table t, and a string s of 1 KB.
var waysToGrow = []string{
	"for i = 1, 1e9 do t[i] = i end",
	"for i = 1, 1e9 do t[-i] = i end",
	"for i = 1, 1e9 do t['k' .. i] = true end",
	"while true do table.insert(t, 1) end",
	"while true do t = {t} end",
	"while true do t = {[t] = true} end",
	"while true do t = setmetatable({}, t) end",
	"while true do t = {t, unpack({}, 1, 5000)} end",
	"while true do t = (function(...) return arg end)(t) end",
	"while true do s = s .. s end",
	"for i = 1, 1e9 do t[i] = s:sub(1, 200) end",
	"for i = 1, 1e9 do t[i] = s:upper() end",
	"for i = 1, 1e9 do t[i] = s:match('.*') end",
	"for i = 1, 1e9 do t[i] = s:rep(9):gmatch('.') end",
	"for i = 1, 1e9 do t[i] = select(2, pcall(error, s, 2)) end",
	"s:rep(1e5)",
	"s:rep(99):gsub('.', s)",
	"local function f() return s:rep(99):gsub('^', f) end f()",
	"while true do s = ('%s%q'):format(s, s) end",
	"for i = 1, 1e4 do t[i] = s end table.concat(t)",
	"while true do local f = t t = function() return f end end",
	"for i = 1, 1e9 do t[i] = coroutine.create(function() end) end",
	"for i = 1, 1e9 do t[i] = coroutine.wrap(function(big) coroutine.yield() end) t[i](s:rep(9)) end",
	"for i = 1, 1e9 do t[i] = coroutine.wrap(function() local n, big = i, s:rep(9) coroutine.yield(function() return n end) end)() end",
	"local function f(n) if n > 0 then f(n - 1) else coroutine.yield() end end for i = 1, 1e9 do t[i] = coroutine.wrap(f) t[i](5000) end",
	"local function f(...) f(...) end f(unpack({}, 1, 5000))",
	"local function f() local big = s:rep(9) f() end f()",
	"local function f() local list, n = {s:rep(9), s:rep(9), s:rep(9), s:rep(9)}, 0 table.sort(list, function(a, b) n = n + 1 " +
		"if n == 4 then a, b = nil for i = 1, 4 do list[i] = nil end f() end end) end f()",
	"cjson.decode('[' .. ('{},'):rep(3e5) .. '1]')",
	"for i = 1, 30 do t = {t, t, s} end cjson.encode(t)",
	"cjson.encode_sparse_array(false, 0) cjson.encode({[2e9] = 1})",
	"for i = 1, 1e9 do t[i] = cjson.new() end",
	"cmsgpack.unpack('\\221\\0\\9\\0\\0' .. ('\\144'):rep(6e5))",
	"for i = 1, 15 do t = {t, t, t, s} end cmsgpack.pack(t)",
	"struct.pack(('i32'):rep(7000) .. ('x'):rep(3e6), unpack(cjson.decode('[' .. ('1,'):rep(6999) .. '1]')))",
	"for i = 1, 1e9 do t[i] = {struct.unpack('c999c9', s)} end",
	"for i = 1, 1e9 do t[i] = loadstring(('return %q'):format(s:rep(4) .. i)) end",
	"loadstring(('t = t '):rep(1e5))",
	"assert(load(function() return s end))",
	"for i = 1, 1e9 do t[i] = redis.call('get', 'long') end",
	"for i = 1, 1e9 do t[i] = redis.call('lrange', 'list', 0, -1) end",
	"for i = 1, 1e9 do t[i] = redis.pcall('incr', 'list') end",
	"for i = 1, 7000 do t[i] = 'long' end redis.call('mget', unpack(t))",
	"redis.call('srandmember', 'set', -3e6)",
}

func TestEveryWayOfGrowingMeetsTheBound(t *testing.T) {
	const start = "local t, s = {}, ('x'):rep(1024) "
	s := newBoundedServer(t)
	for _, way := range waysToGrow {
		var got string
		allocated := testkit.AllocatedBy(func() { got = s.eval(start + way) })
		if !strings.HasPrefix(got, "-ERR") || !strings.Contains(got, "not enough memory") || allocated > 12*scriptBound {
			t.Errorf("%s: %.200s, after allocating %d bytes", way, got, allocated)
		}
		caught := "local function grow() " + start + way + " end local n = 0 " +
			"for i = 1, 2 do if select(2, pcall(grow)):find('not enough memory') then n = n + 1 end end return n"
		if got := s.eval(caught); got != ":2\r\n" {
			t.Errorf("%s, in pcall: %.200s", way, got)
		}
		s.expectWholeBudget(way)
	}
}

// A run's first objects are in an arena, which must not keep alive what they point to once they are dead.
func TestWhatAScriptHasDroppedIsFreed(t *testing.T) {
	s := newBoundedServer(t)
	s.hook = func(*call) int64 { return liveHeap() }
	for holder, filling := range map[string]string{
		"{}":                    "h[1] = big",
		"{1}":                   "h[1] = big",
		"{x = 1}":               "h.x = big",
		"{x = 1, y = 2}":        "h[big] = 1",
		"{{}}":                  "setmetatable(h[1], {big})",
		"function(v) u = v end": "h(big)",
	} {
		text := fmt.Sprintf("local all = {} for i = 1, 30 do local u all[i] = %s end local before = redis.call('hook') "+
			"for i = 2, 30 do local h, big = all[i], ('x'):rep(%d) %s all[i] = nil end return redis.call('hook') - before", holder, scriptBound/4, filling)
		if got := s.ask("EVAL", text, "0"); got.IsError() || got.Int > scriptBound {
			t.Errorf("with %s, the heap grew by %s", holder, got.Text)
		}
	}
}

func TestAScriptsReplyMeetsTheBound(t *testing.T) {
	s := newBoundedServer(t)
	got := s.eval("local t, s = {}, ('x'):rep(1e5) for i = 1, 200 do t[i] = s end return t")
	if got != "-ERR the script's reply is too large\r\n" {
		t.Errorf("%.200q", got)
	}
}

func TestGarbageDoesNotCount(t *testing.T) {
	s := newBoundedServer(t)
	for _, kept := range []string{
		"",
		"local kept = ('x'):rep(bound * 0.85)",
		"local kept for i = 1, bound * 0.75 / 90 do kept = {kept} end",
		"local kept, word = {}, ('x'):rep(250) for i = 1, bound / 64 do kept[i] = word end",
		"table.concat({('x'):rep(bound / 4)}) local kept = ('x'):rep(bound * 0.8)",
	} {
		for _, waste := range []string{
			"for i = 1, 20 * bound / 1e4 do local s = ('x'):rep(1e4) end",
			"for i = 1, 20 * bound / 16e3 do local t = {unpack({}, 1, 1000)} t[1] = t end",
			"for i = 1, 20 * bound / 1e4 do coroutine.wrap(function(s) coroutine.yield() end)(('x'):rep(1e4)) end",
			"for i = 1, 20 * bound / 1e5 do redis.call('get', 'long') end",
		} {
			if got := s.eval(fmt.Sprint("local bound = ", scriptBound, " ", kept, " ", waste, " return 1")); got != ":1\r\n" {
				t.Errorf("%s %s: %s", kept, waste, got)
			}
		}
	}
	s.expectWholeBudget("the garbage")
}

func TestScriptsShareOneBudget(t *testing.T) {
	s := newBoundedServer(t)
	low, high := keysInShardOrder(s.engine)
	refused := make(chan struct{})
	s.hook = func(*call) int64 {
		close(refused)
		return 0
	}
	holding := fmt.Sprintf("local kept = ('x'):rep(%d) ", scriptBound*15/16)
	finish := s.pausedScript("EVAL", holding+"redis.call('hook', 'pause') return 1", "1", low)
	s.expect(`EVAL "local t = {} for i = 1, 200 do t[i] = {i} end return #t" 1 `+high, ":200")

	// What the second is refused only because of the first, it gets when it runs again alone.
	other, answer := newTestClient(t, s.engine), make(chan string)
	go func() {
		answer <- other.ask("EVAL", "return pcall(function() "+holding+"end) or redis.call('hook')", "1", high).Wire
	}()
	select {
	case <-refused:
	case got := <-answer:
		t.Fatalf("the second script answered %q beside the first, which then answered %q", got, finish())
	}
	if first, second := finish(), <-answer; first != ":1\r\n" || second != ":1\r\n" {
		t.Errorf("the scripts answered %q and %q", first, second)
	}
	s.expectWholeBudget("both")
}

func TestAFunctionsGarbageDoesNotStarveScripts(t *testing.T) {
	for name, body := range map[string]string{
		"ran alone": "local s = ('x'):rep(6e6) redis.call('dbsize') return #s",
		"ran away":  "redis.call('dbsize') local t = {} while true do t[#t+1] = ('x'):rep(2000) end",
	} {
		c := newLoneClient(t, "--script-max-memory", "10mb")
		c.load("other", "", "return 1")
		c.load("f", "", body)
		c.do("FCALL f 0")
		if got := c.eval("return #('x'):rep(6e6)"); got != ":6000000\r\n" {
			t.Errorf("%s: libraries hold %d bytes, and a script gets %q", name, c.libraryMemory(), got)
		}
		c.expect("FUNCTION DELETE f", "+OK")
		if got := c.eval("return #('x'):rep(6e6)"); got != ":6000000\r\n" {
			t.Errorf("%s, and deleted: libraries hold %d bytes, and a script gets %q", name, c.libraryMemory(), got)
		}
	}
}

const smallFunction = "local t = {} for i = 1, 20 do t[i] = {i} end return redis.call('incr', 'n')"

func TestASmallFunctionRunsAloneBesideAFullBudget(t *testing.T) {
	const fill = " while true do t[#t+1] = ('x'):rep(2000) end"
	for _, body := range []string{
		fill,
		"redis.call('dbsize')" + fill,
		"redis.call('dbsize') local own = {} pcall(function() local t = own" + fill + " end) t = own",
	} {
		c := newLoneClient(t, "--script-max-memory", "4mb")
		c.load("hit", "", smallFunction)
		c.load("hog", "local t = {}", body)
		c.do("FCALL hog 0")
		c.expectRoomForASmallFunction(body)
	}
}

// expectRoomForASmallFunction calls one alone, often enough to use up what the last measuring left.
func (c *testClient) expectRoomForASmallFunction(after string) {
	c.t.Helper()
	for i := range 300 {
		c.do("MULTI")
		c.do("FCALL hit 0")
		if got := c.do("EXEC"); strings.Contains(got, "not enough memory") {
			c.t.Fatalf("call %d after %s: %q", i, after, got)
		}
	}
}

func TestASmallFunctionRunsAloneBesideMoreStateThanTheBoundAllows(t *testing.T) {
	c := newLoneClient(t, "--script-max-memory", "8mb")
	c.load("hit", "", smallFunction)
	c.load("hog", "local kept", "kept = ('x'):rep(6e6) return 1")
	c.expect("FCALL hog 0", ":1")
	c.expect("CONFIG SET script-max-memory 2mb", "+OK")
	c.expectRoomForASmallFunction("lowering the bound")
}

func TestAFunctionsGarbageDoesNotKeepItAlone(t *testing.T) {
	c := newLoneClient(t, "--script-max-memory", "10mb", "--busy-reply-threshold", "0")
	c.load("f", "", "return #('x'):rep(6e6)")
	c.do("MULTI\nFCALL f 0\nEXEC\nCONFIG RESETSTAT")
	c.expect("FCALL f 0", ":6000000")
	c.expectRuns("")
}
