package lua

import "github.com/cellserver/cellserver/internal/script/libc"

// ArgumentError names the running function as its caller did, and does not count a method's receiver.
func (L *State) ArgumentError(n int, problem string) {
	callee := origin{name: "?"}
	if p, pc := L.instructionAt(1); p != nil {
		if o := p.calleeAt(pc); o.kind != unnamed {
			callee = o
		}
	}
	if callee.kind == method {
		n--
		if n == 0 {
			L.Raise("calling '%s' on bad self (%s)", callee.name, problem)
		}
	}
	L.Raise("bad argument #%d to '%s' (%s)", n, callee.name, problem)
}

// typeError says that argument n is not of the expected type.
func (L *State) typeError(n int, expected Type) {
	got := "no value"
	if n <= L.Top() {
		got = L.Arg(n).Type().String()
	}
	L.ArgumentError(n, expected.String()+" expected, got "+got)
}

// AnyArg reads argument n, which may be nil but not missing.
func (L *State) AnyArg(n int) Value {
	if n > L.Top() {
		L.ArgumentError(n, "value expected")
	}
	return L.Arg(n)
}

// StringArg reads argument n as a string, which it becomes if it is a number.
func (L *State) StringArg(n int) string {
	s, ok := L.ToString(L.Arg(n))
	if !ok {
		L.typeError(n, StringType)
	}
	L.stack[L.base+n-1] = s
	return s.text()
}

// NumberArg reads argument n as a number.
func (L *State) NumberArg(n int) float64 {
	v := L.Arg(n)
	if v.IsNumber() {
		return v.Float()
	}
	f, ok := v.ToNumber()
	if !ok {
		L.typeError(n, NumberType)
	}
	return f
}

// LongArg reads argument n as a whole number.
func (L *State) LongArg(n int) int64 { return libc.Truncate(L.NumberArg(n)) }

// IntArg keeps the low 32 bits, as Lua does wherever it wants a C int.
func (L *State) IntArg(n int) int { return int(int32(L.LongArg(n))) }

// TableArg reads argument n as a table.
func (L *State) TableArg(n int) *Table {
	v := L.Arg(n)
	if !v.IsTable() {
		L.typeError(n, TableType)
	}
	return v.table()
}

// FunctionArg reads argument n as a function.
func (L *State) FunctionArg(n int) Value {
	v := L.Arg(n)
	if !v.IsFunction() {
		L.typeError(n, FunctionType)
	}
	return v
}

// Optional reads argument n, unless it is nil or missing.
func Optional[T any](L *State, n int, read func(*State, int) T, otherwise T) T {
	if L.Arg(n).IsNil() {
		return otherwise
	}
	return read(L, n)
}
