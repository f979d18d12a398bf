package lualib

import (
	"fmt"
	"math"
	"slices"

	"github.com/cellserver/cellserver/internal/script/libc"
	"github.com/cellserver/cellserver/internal/script/lua"
)

// arrayMark is the metatable field that makes a table encode as an array, even when it is empty.
var arrayMark = lua.Name("__is_cjson_array")

// Values of a switch, in the order of their names.
const (
	off = iota
	on
	asNull
)

type jsonSettings struct {
	sparseAsObject, sparseRatio, sparseSafe int
	encodeDepth, decodeDepth                int
	precision                               int
	encodeInvalid, decodeInvalid            int
	markArrays                              int
	keepBuffer                              int // has no effect
}

func defaultJSONSettings() jsonSettings {
	return jsonSettings{
		sparseRatio: 2, sparseSafe: 10, encodeDepth: 1000, decodeDepth: 1000,
		precision: 14, decodeInvalid: on, keepBuffer: on,
	}
}

func (s *jsonSettings) functions() Functions {
	return Functions{
		"encode": s.encode, "decode": s.decode, "new": newJSON,

		"decode_array_with_array_mt": configure(switchSetting(&s.markArrays)),
		"decode_invalid_numbers":     configure(switchSetting(&s.decodeInvalid)),
		"decode_max_depth":           configure(integerSetting(&s.decodeDepth, 1, math.MaxInt32)),
		"encode_invalid_numbers":     configure(switchSetting(&s.encodeInvalid, "null")),
		"encode_keep_buffer":         configure(switchSetting(&s.keepBuffer)),
		"encode_max_depth":           configure(integerSetting(&s.encodeDepth, 1, math.MaxInt32)),
		"encode_number_precision":    configure(integerSetting(&s.precision, 1, 14)),
		"encode_sparse_array": configure(switchSetting(&s.sparseAsObject),
			integerSetting(&s.sparseRatio, 0, math.MaxInt32), integerSetting(&s.sparseSafe, 0, math.MaxInt32)),
	}
}

func withJSONConstants(L *lua.State, library *lua.Table) *lua.Table {
	L.Set(library, lua.String("null"), lua.Null)
	L.Set(library, lua.String("_NAME"), lua.String("cjson"))
	L.Set(library, lua.String("_VERSION"), lua.String("2.1.0"))
	return library
}

// newJSON gives a script a library with settings of its own.
func newJSON(L *lua.State) int {
	settings, library := defaultJSONSettings(), pushTable(L)
	for name, member := range settings.functions() {
		L.Set(library, lua.String(name), L.NewFunction(member))
	}
	return L.Return(withJSONConstants(L, library).Value())
}

// setting takes its new value from argument n, unless that is nil, and returns the value in force.
type setting func(L *lua.State, n int) lua.Value

func configure(settings ...setting) lua.GoFunction {
	return func(L *lua.State) int {
		if L.Top() > len(settings) {
			L.ArgumentError(len(settings)+1, "found too many arguments")
		}
		L.SetTop(len(settings))
		for i, apply := range settings {
			L.Push(apply(L, i+1))
		}
		return len(settings)
	}
}

func integerSetting(value *int, lowest, highest int) setting {
	return func(L *lua.State, n int) lua.Value {
		chosen := lua.Optional(L, n, (*lua.State).IntArg, *value)
		if chosen < lowest || chosen > highest {
			L.ArgumentError(1, fmt.Sprintf("expected integer between %d and %d", lowest, highest))
		}
		*value = chosen
		return lua.Int(chosen)
	}
}

func switchSetting(value *int, moreNames ...string) setting {
	names := append([]string{"off", "on"}, moreNames...)
	return func(L *lua.State, n int) lua.Value {
		switch L.Arg(n) {
		case lua.Nil:
		case lua.False:
			*value = off
		case lua.True:
			*value = on
		default:
			name := libc.UntilZero(L.StringArg(n))
			if !slices.Contains(names, name) {
				L.ArgumentError(n, "invalid option '"+name+"'")
			}
			*value = slices.Index(names, name)
		}
		if *value > on {
			return lua.String(names[*value])
		}
		return lua.Bool(*value == on)
	}
}
