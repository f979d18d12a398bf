package lua_test

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/dev/luaprograms"
	"github.com/cellserver/cellserver/internal/script/lua"
	"github.com/cellserver/cellserver/internal/script/lualib"
)

// known uses each kind of thing in the arena, and more of them than it holds.
const known, knownResult = `local t, sum = {}, 0
	for i = 1, 120 do local s = 'k' .. i t[s] = {function() return #s + i end} end
	for _, f in pairs(t) do sum = sum + f[1]() end
	local a, b, c
	local co = coroutine.wrap(function(...) local x, y = coroutine.yield(...) return x, y end)
	return table.concat({sum, co('a'), tostring(select(2, co())), tostring(a or b or c), cjson.encode({{}}), (pcall(error)) or 'caught'}, ' ')`,
	"7632 a nil nil [{}] caught"

// A bench runs one source after another in the same state, as the server does.
type bench struct {
	state     *lua.State
	libraries *lualib.Libraries
	budget    lua.Budget
	known     *lua.Proto
}

func newBench(t testing.TB) *bench {
	b := &bench{state: lua.NewState()}
	b.libraries = lualib.Open(b.state)
	b.state.Globals.Seal()
	var err error
	if b.known, err = lua.Compile(known, "@known"); err != nil {
		t.Fatal(err)
	}
	return b
}

func (b *bench) run(chunk *lua.Proto, limit int64) string {
	L := b.state
	L.Begin(&b.budget, limit)
	defer b.libraries.Reset()
	defer L.End()
	L.Push(L.Load(chunk))
	if failure := L.Try(0, 1); failure != nil {
		return "error: " + lualib.Describe(failure.Value)
	}
	return strings.Clone(lualib.Describe(L.Pop()))
}

// runBriefly interrupts a run that goes on.
func (b *bench) runBriefly(chunk *lua.Proto, limit int64) {
	interrupted := make(chan struct{})
	watchdog := time.AfterFunc(10*time.Millisecond, func() {
		b.state.Interrupt()
		close(interrupted)
	})
	b.run(chunk, limit)
	if !watchdog.Stop() {
		<-interrupted
	}
	b.state.ClearInterrupt()
}

// survives gives a source so many pages of 4 KB.
func (b *bench) survives(t *testing.T, source string, pages uint8) {
	chunk, err := lua.Compile(source, "@user_script")
	if err != nil {
		return
	}
	if err := lua.Verify(chunk); err != nil {
		t.Fatalf("%q: %v", source, err)
	}
	b.runBriefly(chunk, int64(pages)<<12)
	if left := b.state.Leftover(); left != "" || b.budget.Reserved() != 0 {
		t.Fatalf("%q left %q, and %d bytes reserved", source, left, b.budget.Reserved())
	}
	if got := b.run(b.known, 1<<20); got != knownResult {
		t.Fatalf("after %q, the known script gave %q", source, got)
	}
}

// edges are programs at the limits of registers, stacks and memory.
func edges() []string {
	many := func(piece string, count int) string { return strings.Repeat(piece, count) }
	return []string{
		known,
		"local " + many("a, ", 190) + "b = ... return select('#', " + many("a, ", 58) + "...)",
		"local " + many("a, ", 194) + "b for k, v in next, {1} do a = {" + many("1, ", 50) + "} end",
		"local t = {} " + many("t.x, ", 100) + "t.y = unpack({}, 1, 300) return {" + many("t, ", 120) + "unpack({}, 1, 7000)}",
		"local function f(...) return 1 + f(1, ...) end return pcall(f)",
		"local function f() return coroutine.wrap(f)() end xpcall(f, f)",
		"local t = setmetatable({}, {__index = function(t, k) return t[k .. k] end, __call = pcall}) return t(t, t), t.x",
		"local t, s = {}, 'x' while true do pcall(function() s = s .. s t[s] = {t, function() return s end} end) end",
		"local c = {} for i = 1, 1e9 do c[i] = coroutine.wrap(function(x) coroutine.yield(function() x = x .. i return x end) end)('')() collectgarbage() end",
		"local t = {3, 2, 1, 5, 4} table.sort(t, function(a, b) t[#t + 1] = a t[1] = nil collectgarbage() return true end)",
		"local t = {a = 1, b = 2} for k in pairs(t) do t[k .. 'x'], t[k] = 1 end table.foreach(t, function(k) t[{}] = k end)",
		"return ('abc'):gsub('.', function(c) return cjson.encode({pcall(string.format, '%s%d', c:rep(300))}) end)",
		"return load(coroutine.wrap(function() coroutine.yield('return ...') coroutine.yield(table.concat({', ', 1})) end))(loadstring('x x'))",
		"return cmsgpack.unpack(cmsgpack.pack({1, {x = 2}}, struct.pack('>I2s', 1, 'a'))), cjson.new().decode('[{\"a\":null}]')",
		"local goto = [==[\r\n]]\n]==] --[=\n\f return 0x1p4, 'a\\\n\\065', goto:len()\n(goto)",
	}
}

func FuzzAnySourceIsSafeToRun(f *testing.F) {
	for _, source := range edges() {
		f.Add(source, uint8(255))
		f.Add(source, uint8(0))
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, kind := range luaprograms.Kinds() {
		f.Add(kind.Program(kind.Body(random, 4), false), uint8(64))
	}
	b := newBench(f)
	f.Fuzz(func(t *testing.T, source string, pages uint8) { b.survives(t, source, pages) })
}

// FuzzGeneratedProgramsAreSafeToRun gets past the parser far more often. It starts each program with little memory
// left, so that it is measured, or runs out, anywhere.
func FuzzGeneratedProgramsAreSafeToRun(f *testing.F) {
	for seed := range uint64(200) {
		f.Add(seed, uint16(seed*331))
	}
	b, kinds := newBench(f), luaprograms.Kinds()
	f.Fuzz(func(t *testing.T, seed uint64, ballast uint16) {
		random := rand.New(rand.NewPCG(seed, 0))
		kind := kinds[random.IntN(len(kinds))]
		body := kind.Body(random, 2+random.IntN(7))
		if random.IntN(4) == 0 {
			body = luaprograms.Spoil(random, body)
		}
		if random.IntN(2) == 0 {
			body = strings.ReplaceAll(body, "spend()", "spend() collectgarbage() ;")
		}
		padding := "local " + strings.Repeat("_, ", random.IntN(2)*random.IntN(185)) + "_ = ('x'):rep(" + strconv.Itoa(int(ballast)) + ") "
		b.survives(t, kind.Program(padding+body, random.IntN(8) == 0), uint8(random.IntN(2)*255))
	})
}
