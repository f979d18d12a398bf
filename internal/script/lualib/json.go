package lualib

import (
	"fmt"
	"math"
	"slices"

	lua "github.com/yuin/gopher-lua"
)

// arrayMark is the metatable field that makes a table encode as an array, even when it is empty.
const arrayMark = "__is_cjson_array"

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

// jsonNull is the content of cjson.null.
type jsonNull struct{}

func newNull(L *lua.LState) *lua.LUserData {
	null := L.NewUserData()
	null.Value = jsonNull{}
	return null
}

// IsNull reports whether a value is cjson.null.
func IsNull(value lua.LValue) bool {
	data, ok := value.(*lua.LUserData)
	return ok && data.Value == jsonNull{}
}

func newJSON(L *lua.LState, s *jsonSettings, null *lua.LUserData) *lua.LTable {
	library := newLibrary(L, functions{
		"encode": s.encode,
		"decode": func(L *lua.LState) int { return s.decode(L, null) },
		"new": func(L *lua.LState) int {
			fresh := defaultJSONSettings()
			L.Push(newJSON(L, &fresh, null))
			return 1
		},
		"decode_array_with_array_mt": configure(switchSetting(&s.markArrays)),
		"decode_invalid_numbers":     configure(switchSetting(&s.decodeInvalid)),
		"decode_max_depth":           configure(integerSetting(&s.decodeDepth, 1, math.MaxInt32)),
		"encode_invalid_numbers":     configure(switchSetting(&s.encodeInvalid, "null")),
		"encode_keep_buffer":         configure(switchSetting(&s.keepBuffer)),
		"encode_max_depth":           configure(integerSetting(&s.encodeDepth, 1, math.MaxInt32)),
		"encode_number_precision":    configure(integerSetting(&s.precision, 1, 14)),
		"encode_sparse_array": configure(switchSetting(&s.sparseAsObject),
			integerSetting(&s.sparseRatio, 0, math.MaxInt32), integerSetting(&s.sparseSafe, 0, math.MaxInt32)),
	})
	library.RawSetString("null", null)
	library.RawSetString("_NAME", lua.LString("cjson"))
	library.RawSetString("_VERSION", lua.LString("2.1.0"))
	return library
}

// setting takes its new value from argument n, unless that is nil, and returns the value in force.
type setting func(L *lua.LState, n int) lua.LValue

func configure(settings ...setting) lua.LGFunction {
	return func(L *lua.LState) int {
		if L.GetTop() > len(settings) {
			ArgumentError(L, len(settings)+1, "found too many arguments")
		}
		L.SetTop(len(settings))
		for i, apply := range settings {
			L.Push(apply(L, i+1))
		}
		return len(settings)
	}
}

func integerSetting(value *int, lowest, highest int) setting {
	return func(L *lua.LState, n int) lua.LValue {
		chosen := Optional(L, n, IntArg, *value)
		if chosen < lowest || chosen > highest {
			ArgumentError(L, 1, fmt.Sprintf("expected integer between %d and %d", lowest, highest))
		}
		*value = chosen
		return lua.LNumber(chosen)
	}
}

func switchSetting(value *int, moreNames ...string) setting {
	names := append([]string{"off", "on"}, moreNames...)
	return func(L *lua.LState, n int) lua.LValue {
		switch L.Get(n) {
		case lua.LNil:
		case lua.LFalse:
			*value = off
		case lua.LTrue:
			*value = on
		default:
			name := cString(StringArg(L, n))
			if !slices.Contains(names, name) {
				ArgumentError(L, n, "invalid option '"+name+"'")
			}
			*value = slices.Index(names, name)
		}
		if *value > on {
			return lua.LString(names[*value])
		}
		return lua.LBool(*value == on)
	}
}
