// Package lua compiles and runs Lua 5.1. It has no libraries, and knows nothing of Redis.
//
// A function written in Go finds its arguments on the stack of a [State], pushes its results, and
// returns their number. An error leaves it by a panic, which [State.Try] catches.
package lua

import (
	"math"
	"unsafe"
)

// A Value is any Lua value, and the zero Value is nil. Making one allocates nothing.
// Compare two with [Equal]: == is only right beside Nil, True, False and Null.
type Value struct {
	// pointer is nil only for nil and false, and numberAnchor only for a number.
	pointer unsafe.Pointer
	// bits are a number's own. Otherwise they end in the Type, and above it a string has its hash and length.
	bits uint64
}

// A Type is one of Lua's.
type Type uint8

// The types.
const (
	NilType Type = iota
	BooleanType
	StringType
	TableType
	FunctionType
	ThreadType
	UserdataType
	NumberType

	typeBits = 3
	typeMask = 1<<typeBits - 1
)

func (t Type) String() string {
	return [...]string{"nil", "boolean", "string", "table", "function", "thread", "userdata", "number"}[t]
}

// anchors lend their addresses to values that have nothing to point to.
var anchors [2]byte

func numberAnchor() unsafe.Pointer { return unsafe.Pointer(&anchors[0]) }
func otherAnchor() unsafe.Pointer  { return unsafe.Pointer(&anchors[1]) }

// The values of which there is only one. Null is the one userdata, cjson.null.
var (
	Nil   = Value{}
	False = Bool(false)
	True  = Bool(true)
	Null  = Value{otherAnchor(), uint64(UserdataType)}
)

// Bool makes a boolean.
func Bool(b bool) Value {
	if b {
		return Value{otherAnchor(), uint64(BooleanType)}
	}
	return Value{nil, uint64(BooleanType)}
}

// Number makes a number.
func Number(f float64) Value { return Value{numberAnchor(), math.Float64bits(f)} }

// Int makes a number of an integer.
func Int(n int) Value { return Number(float64(n)) }

// Type returns the value's.
func (v Value) Type() Type {
	if v.IsNumber() {
		return NumberType
	}
	return Type(v.bits & typeMask)
}

// IsNil reports whether the value is nil.
func (v Value) IsNil() bool { return v.pointer == nil && v.bits == 0 }

// IsTrue is false of nil and false alone.
func (v Value) IsTrue() bool { return v.pointer != nil }

// IsNumber is not true of a string that spells one.
func (v Value) IsNumber() bool { return v.pointer == numberAnchor() }

// IsString is not true of a number.
func (v Value) IsString() bool { return v.bits&typeMask == uint64(StringType) && !v.IsNumber() }

// IsTable reports whether the value is a table.
func (v Value) IsTable() bool { return v.isObject(TableType) }

// IsFunction reports whether the value is a function, of Lua's or Go's.
func (v Value) IsFunction() bool { return v.isObject(FunctionType) }

// IsLuaFunction is not true of a function written in Go.
func (v Value) IsLuaFunction() bool { return v.IsFunction() && v.function().proto != nil }

func (v Value) isObject(t Type) bool { return v.bits == uint64(t) && !v.IsNumber() }

// Float returns the content of a value that is a number.
func (v Value) Float() float64 { return math.Float64frombits(v.bits) }

// Table returns the table that the value is, or nil.
func (v Value) Table() *Table {
	if !v.IsTable() {
		return nil
	}
	return v.table()
}

// Coroutine returns the coroutine that the value is, or nil.
func (v Value) Coroutine() *Coroutine {
	if !v.isObject(ThreadType) {
		return nil
	}
	return (*Coroutine)(v.pointer)
}

// These two are for a value whose type is known.
func (v Value) table() *Table       { return (*Table)(v.pointer) }
func (v Value) function() *function { return (*function)(v.pointer) }

// Address tells a table, function or coroutine from the others.
func (v Value) Address() uintptr { return uintptr(v.pointer) }

// Equal is Lua's rawequal.
func Equal(a, b Value) bool {
	switch {
	case a.IsNumber():
		return b.IsNumber() && a.Float() == b.Float()
	case a == b:
		return true
	}
	return a.IsString() && b.IsString() && a.text() == b.text()
}
