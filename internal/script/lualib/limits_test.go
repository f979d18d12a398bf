package lualib

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"

	lua "github.com/yuin/gopher-lua"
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
		L, _ := newState(t)
		if got := evaluate(t, L, expression); !strings.HasPrefix(got, "error") || !strings.Contains(got, want) {
			t.Errorf("%s: got %.200s, want %q", expression, got, want)
		}
	}
}

func TestOutputStopsAtMaxStringSize(t *testing.T) {
	L, _ := newState(t)
	err := L.GPCall(func(L *lua.LState) int {
		out := newOutput(L)
		out.add("a")
		out.reserve(MaxStringSize)
		return 0
	}, lua.LNil)
	if err == nil || !strings.Contains(err.Error(), "not enough memory") {
		t.Errorf("got %v", err)
	}
}

// endedWhenAsked is a context whose end only the libraries see: the interpreter watches Done.
type endedWhenAsked struct{ context.Context }

func (endedWhenAsked) Err() error { return context.Canceled }

func TestLongCallsAreCancelled(t *testing.T) {
	const wide = `(function(t) for i = 1, 15 do t = {t, t, t, t, t, t} end return t end)({})`
	for _, expression := range []string{
		`string.find(("a"):rep(99), ("a*"):rep(99) .. "b")`,
		`string.find(("("):rep(1e6), "%b()")`,
		`string.gmatch(("a"):rep(1e6), ".-b")()`,
		`string.gsub(("a"):rep(1e5), "", ("%0"):rep(1e5))`,
		`table.insert({}, -2^31, 1)`,
		`table.sort({2, 1}, rawequal)`,
		`cjson.encode(` + wide + `)`,
		`cjson.decode("[" .. ("1,"):rep(1e5))`,
		`cmsgpack.pack(` + wide + `)`,
		`cmsgpack.unpack("\221\255\255\255\255" .. ("\1"):rep(1e5))`,
		`struct.size(("b"):rep(1e5))`,
	} {
		L, _ := newState(t)
		L.SetContext(endedWhenAsked{context.Background()})
		if err := L.DoString("return " + expression); err == nil || !strings.Contains(err.Error(), "context canceled") {
			t.Errorf("%s: got %v", expression, err)
		}
	}
}

func TestResetForgetsSettingsAndSeed(t *testing.T) {
	L, libs := newState(t)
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
	L, _ := newState(f)
	f.Fuzz(func(t *testing.T, data, format string) {
		d, p := lua.LString(data), lua.LString(format)
		L.SetContext(endedWhenAsked{context.Background()}) // Ends each call after a fixed amount of work.
		for name, args := range map[string][]lua.LValue{
			"cjson.decode": {d}, "cmsgpack.unpack": {d}, "math.abs": {d},
			"struct.unpack": {p, d}, "struct.pack": {p, d, d}, "string.format": {p, d, d},
			"string.find": {d, p}, "string.gsub": {d, p, d},
		} {
			library, member, _ := strings.Cut(name, ".")
			err := L.CallByParam(lua.P{Fn: L.GetField(L.GetGlobal(library), member), Protect: true}, args...)
			if failure, ok := errors.AsType[*lua.ApiError](err); ok && failure.Type == lua.ApiErrorPanic {
				t.Errorf("%s: %v", name, err)
			}
		}
	})
}

func FuzzNumberTextReadsBack(f *testing.F) {
	f.Add(0.1)
	f.Add(-1e14)
	f.Fuzz(func(t *testing.T, x float64) {
		back, ok := ParseNumber(NumberText(x))
		if !ok || math.Abs(back-x) > math.Abs(x)*1e-13 && !math.IsInf(back, 0) {
			t.Errorf("%v became %s and then %v", x, NumberText(x), back)
		}
	})
}
