package lualib

import (
	"strings"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/script/lua"
)

func TestExcessIsRefused(t *testing.T) {
	for expression, want := range map[string]string{
		`string.rep("ab", 2^28 + 1)`:                                                            "not enough memory",
		`string.find(("a"):rep(1e5), ("a?"):rep(1e5))`:                                          "pattern too complex",
		`cmsgpack.unpack(("\129\1"):rep(1e5))`:                                                  "stack overflow",
		`cmsgpack.unpack(("\221\255\255\255\255"):rep(9))`:                                      "Missing bytes",
		`cjson.decode_max_depth(2^31 - 1), cjson.decode(("["):rep(1e6))`:                        "too many nested",
		`cjson.encode_max_depth(2^31 - 1), cjson.encode((function(t) t[1] = t return t end){})`: "excessive nesting",
	} {
		L, _ := newState()
		if got := evaluate(t, L, expression); !strings.HasPrefix(got, "error") || !strings.Contains(got, want) {
			t.Errorf("%s: got %.200s, want %q", expression, got, want)
		}
	}
}

// callInterrupted calls a function just after an interrupt, which only the function itself can notice.
func callInterrupted(t *testing.T, function lua.GoFunction, arguments string) (returned bool) {
	L, _ := newState()
	Define(L, L.Globals, "subject", lua.Builtin(func(L *lua.State) int {
		L.Interrupt()
		results := function(L)
		returned = true
		return results
	}))
	if got := run(t, L, "subject("+arguments+")"); !returned && got != "interrupted" {
		t.Errorf("%s: got %s", arguments, got)
	}
	return returned
}

func TestLongCallsAreInterrupted(t *testing.T) {
	const wide = `(function(t) for i = 1, 5 do t = {t, t, t, t, t, t} end return t end)({})`
	json := defaultJSONSettings()
	unpackAll := func(L *lua.State) int { return messageUnpack(L, L.StringArg(1), 0, 0) }
	for _, call := range []struct {
		function  lua.GoFunction
		arguments string
	}{
		{stringFind, `("a"):rep(20), ("a*"):rep(5) .. "b"`},
		{stringFind, `("("):rep(1e4), "%b()"`},
		{stringFind, `("a"):rep(1e4), ".-b"`},
		{stringGsub, `("a"):rep(1e3), "", ("%0"):rep(1e3)`},
		{tableInsert, `{}, -1e6, 1`},
		{tableSort, `{3, 2, 1}`},
		{json.encode, wide},
		{json.decode, `"[" .. ("1,"):rep(1e5)`},
		{messagePack, wide},
		{unpackAll, `"\221\255\255\255\255" .. ("\1"):rep(1e5)`},
		{structSize, `("b"):rep(1e5)`},
	} {
		returned := callInterrupted(t, call.function, call.arguments)
		if returned {
			t.Errorf("the call with %s went on to its end", call.arguments)
		}
	}
}

func TestResetForgetsSettingsAndSeed(t *testing.T) {
	L, libs := newState()
	const draw = `math.random(), math.random()`
	seeded := evaluate(t, L, `math.randomseed(1) or `+draw)
	evaluate(t, L, `cjson.encode_number_precision(1), math.randomseed(1)`)
	libs.Reset()
	if got := evaluate(t, L, `cjson.encode(123)`); got != `ok "123"` {
		t.Errorf("the precision outlived Reset: %s", got)
	}
	first := evaluate(t, L, draw)
	libs.Reset()
	if second := evaluate(t, L, draw); first == seeded || first == second {
		t.Errorf("draws repeat: %s when seeded, then %s and %s", seeded, first, second)
	}
}

func FuzzNoInputPanics(f *testing.F) {
	f.Add(`{"a":[1,"\u00e9"]}`, "(%b[])%f[%z]")
	f.Add("\x82\x01\xa1a\x02\x92\xcd\x01\x02\xc0", ">!4bc0i3sd")
	f.Add("0x1.8p3", "%-#5.2g[^%a-z]*%1")
	L, _ := newState()
	f.Fuzz(func(t *testing.T, data, format string) {
		// A pattern's time can grow with the power of its length, and only an interrupt ends it.
		watchdog := time.AfterFunc(100*time.Millisecond, L.Interrupt)
		defer L.ClearInterrupt()
		defer watchdog.Stop()
		Define(L, L.Globals, "d", lua.String(data))
		Define(L, L.Globals, "p", lua.String(format))
		got := run(t, L, `pcall(cjson.decode, d) pcall(cmsgpack.unpack, d) pcall(math.abs, d)
			pcall(struct.unpack, p, d) pcall(struct.pack, p, d, d) pcall(string.format, p, d, d)
			pcall(string.find, d, p) pcall(string.gsub, d, p, d) return "survived"`)
		if got != "survived" && got != "interrupted" {
			t.Error(got)
		}
	})
}
