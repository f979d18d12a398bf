package lua

import "github.com/cellserver/cellserver/internal/script/libc"

// maxDelegation is how many __index or __newindex tables may stand behind each other.
const maxDelegation = 100

var (
	eventIndex       = Name("__index")
	eventNewIndex    = Name("__newindex")
	eventCall        = Name("__call")
	eventConcat      = Name("__concat")
	eventEqual       = Name("__eq")
	eventLess        = Name("__lt")
	eventLessOrEqual = Name("__le")
	arithmeticEvents = [...]Value{
		opAdd: Name("__add"), opSubtract: Name("__sub"), opMultiply: Name("__mul"), opDivide: Name("__div"),
		opModulo: Name("__mod"), opPower: Name("__pow"), opNegate: Name("__unm"),
	}
)

// MetatableOf may return nil.
func (L *State) MetatableOf(v Value) *Table {
	switch {
	case v.IsTable():
		return v.table().meta
	case v.IsString():
		return L.StringMetatable
	}
	return nil
}

// Metamethod returns a field of a value's metatable, or nil. The field's name is from [Name].
func (L *State) Metamethod(v, event Value) Value {
	if meta := L.MetatableOf(v); meta != nil {
		if handler := meta.findString(event); handler != nil {
			return *handler
		}
	}
	return Nil
}

// Index is object[key], with metamethods.
func (L *State) Index(object, key Value) Value { return L.index(object, key, noSlot) }

func (L *State) index(object, key Value, slot int) Value {
	for range maxDelegation {
		if object.IsTable() {
			t := object.table()
			if v := t.Get(key); !v.IsNil() || t.meta == nil {
				return v
			}
		}
		switch handler := L.Metamethod(object, eventIndex); {
		case handler.IsFunction():
			return L.Apply(handler, object, key)
		case !handler.IsNil():
			object, slot = handler, noSlot
		case object.IsTable():
			return Nil
		default:
			L.misuse("index", object, slot)
		}
	}
	L.raiseHere("loop in gettable")
	return Nil
}

// assign is object[key] = value, with metamethods.
func (L *State) assign(object, key, value Value, slot int) {
	for range maxDelegation {
		handler := L.Metamethod(object, eventNewIndex)
		if object.IsTable() {
			t := object.table()
			L.beforeWrite(&t.header)
			if place := L.slotFor(t, key); handler.IsNil() || !place.IsNil() {
				*place = value
				return
			}
		}
		switch {
		case handler.IsFunction():
			L.Apply(handler, object, key, value)
			return
		case handler.IsNil():
			L.misuse("index", object, slot)
		}
		object, slot = handler, noSlot
	}
	L.raiseHere("loop in settable")
}

// eitherMetamethod prefers that of the first operand.
func (L *State) eitherMetamethod(x, y, event Value) Value {
	if handler := L.Metamethod(x, event); !handler.IsNil() {
		return handler
	}
	return L.Metamethod(y, event)
}

func calculate(op opcode, x, y float64) float64 {
	switch op {
	case opAdd:
		return x + y
	case opSubtract:
		return x - y
	case opMultiply:
		return x * y
	case opDivide:
		return x / y
	case opModulo:
		return modulo(x, y)
	case opPower:
		return libc.Pow(x, y)
	}
	return -x
}

func (L *State) arithmetic(op opcode, leftSlot int, right Value, rightSlot int) Value {
	left := L.stack[leftSlot]
	x, leftIsNumber := left.ToNumber()
	y, rightIsNumber := right.ToNumber()
	if leftIsNumber && rightIsNumber {
		return Number(calculate(op, x, y))
	}
	handler := L.eitherMetamethod(left, right, arithmeticEvents[op])
	switch {
	case !handler.IsNil():
	case leftIsNumber:
		L.misuse("perform arithmetic on", right, rightSlot)
	default:
		L.misuse("perform arithmetic on", left, leftSlot)
	}
	return L.Apply(handler, left, right)
}

func (v Value) isText() bool { return v.IsNumber() || v.IsString() }

// concat works from the right, and uses the slots from first to last for what it has so far.
func (L *State) concat(first, last int) Value {
	for last > first {
		start := last + 1
		for start > first && L.stack[start-1].isText() {
			start--
		}
		if start < last {
			L.put(start, L.join(L.stack[start:last+1]))
			last = start
		} else {
			L.put(last-1, L.concatByMetamethod(last-1))
			last--
		}
	}
	return L.stack[first]
}

func (L *State) join(parts []Value) Value {
	var size int64
	for i := range parts {
		parts[i], _ = L.ToString(parts[i])
		size += int64(len(parts[i].text()))
	}
	joined, room := L.NewBlank(size)
	for _, part := range parts {
		room = room[copy(room, part.text()):]
	}
	return joined
}

func (L *State) concatByMetamethod(slot int) Value {
	left, right := L.stack[slot], L.stack[slot+1]
	handler := L.eitherMetamethod(left, right, eventConcat)
	switch {
	case !handler.IsNil():
	case left.isText():
		L.misuse("concatenate", right, slot+1)
	default:
		L.misuse("concatenate", left, slot)
	}
	return L.Apply(handler, left, right)
}

// commonMetamethod is nil unless both operands have the same.
func (L *State) commonMetamethod(x, y, event Value) Value {
	if handler := L.Metamethod(x, event); x.Type() == y.Type() && Equal(handler, L.Metamethod(y, event)) {
		return handler
	}
	return Nil
}

func (L *State) equal(x, y Value) bool {
	if Equal(x, y) {
		return true
	}
	handler := L.commonMetamethod(x, y, eventEqual)
	return !handler.IsNil() && L.Apply(handler, x, y).IsTrue()
}

// Less is x < y, with metamethods.
func (L *State) Less(x, y Value) bool {
	switch {
	case x.IsNumber() && y.IsNumber():
		return x.Float() < y.Float()
	case x.IsString() && y.IsString():
		return x.text() < y.text()
	}
	handler := L.commonMetamethod(x, y, eventLess)
	if handler.IsNil() {
		L.refuseOrder(x, y)
	}
	return L.Apply(handler, x, y).IsTrue()
}

// lessOrEqual is for operands that are not both numbers.
func (L *State) lessOrEqual(x, y Value) bool {
	if x.IsString() && y.IsString() {
		return x.text() <= y.text()
	}
	if handler := L.commonMetamethod(x, y, eventLessOrEqual); !handler.IsNil() {
		return L.Apply(handler, x, y).IsTrue()
	}
	handler := L.commonMetamethod(y, x, eventLess)
	if handler.IsNil() {
		L.refuseOrder(x, y)
	}
	return !L.Apply(handler, y, x).IsTrue()
}

func (L *State) refuseOrder(x, y Value) {
	if x.Type() == y.Type() {
		L.raiseHere("attempt to compare two " + x.Type().String() + " values")
	}
	L.raiseHere("attempt to compare " + x.Type().String() + " with " + y.Type().String())
}
