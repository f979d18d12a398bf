package lua

import (
	"unique"
	"unsafe"

	"github.com/cellserver/cellserver/internal/script/libc"
)

// MaxStringSize is the length of the longest string that a script can build.
const MaxStringSize = 512 << 20

const (
	lengthShift = 32
	longestText = 1<<31 - 1 // of a request or a reply, which may exceed what a script can build
)

// String makes a string without copying or counting it. That suits a text that is short or
// outlives the run anyway; for any other, use [State.NewString].
func String(s string) Value {
	if len(s) == 0 {
		return Value{otherAnchor(), uint64(StringType)}
	}
	return Value{unsafe.Pointer(unsafe.StringData(s)), uint64(len(s))<<lengthShift | uint64(StringType)}
}

// Name is String for a text that will often be a key.
func Name(s string) Value { return String(s).hashed() }

// An interner gives equal texts one address, in all scripts and libraries, so that
// comparing them need not read them. That lasts for as long as it does.
type interner []unique.Handle[string]

func (in *interner) intern(s string) Value {
	handle := unique.Make(s)
	*in = append(*in, handle)
	return Name(handle.Value())
}

// Intern is Name for the key of a library, which scripts then find the fastest.
func (L *State) Intern(s string) Value { return L.names.intern(s) }

// Text returns the content of a string, and "" for another value. Like the value,
// it is good only until [State.End].
func (v Value) Text() string {
	if !v.IsString() {
		return ""
	}
	return v.text()
}

// Bytes is Text without a copy. They must not be changed.
func (v Value) Bytes() []byte {
	text := v.Text()
	return unsafe.Slice(unsafe.StringData(text), len(text))
}

func (v Value) text() string {
	return unsafe.String((*byte)(v.pointer), v.bits>>lengthShift&longestText)
}

func viewOf(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// NewString copies a text, also a part of another string, which would otherwise keep all of that alive.
func (L *State) NewString(s string) Value {
	if len(s) == 1 {
		return String(string([]byte{s[0]})) // which Go has ready
	}
	v, room := L.newText(len(s))
	copy(room, s)
	return v
}

// NewBlank makes a string for the caller to fill, before a script sees it.
func (L *State) NewBlank(size int64) (Value, []byte) {
	if size > MaxStringSize {
		L.runOutOfMemory()
	}
	return L.newText(int(size))
}

func (L *State) newText(size int) (Value, []byte) {
	if size < shortestWithMemo {
		room := L.newBytes(size)
		return String(viewOf(room)), room
	}
	if size > longestText-memoSize {
		L.runOutOfMemory()
	}
	room := L.newBytes(memoSize + size)[memoSize:]
	v := String(viewOf(room))
	v.bits |= hasMemo
	return v, room
}

// NewBytes is NewString for bytes.
func (L *State) NewBytes(b []byte) Value { return L.NewString(viewOf(b)) }

// Borrow is NewBytes for bytes that will not change before [State.End], and so need no copy.
func (L *State) Borrow(b []byte) Value {
	if L.roots != nil || len(b) > MaxStringSize {
		return L.NewBytes(b)
	}
	return String(viewOf(b))
}

// ToString accepts a string or a number, and returns a string.
func (L *State) ToString(v Value) (Value, bool) {
	if v.IsNumber() {
		var digits [libc.LongestNumber]byte
		return L.NewBytes(libc.AppendNumber(digits[:0], v.Float())), true
	}
	return v, v.IsString()
}

// ToText is ToString that returns the text.
func (L *State) ToText(v Value) (string, bool) {
	s, ok := L.ToString(v)
	return s.Text(), ok
}

// ToNumber accepts a number or a string that spells one.
func (v Value) ToNumber() (float64, bool) {
	switch {
	case v.IsNumber():
		return v.Float(), true
	case v.IsString():
		return libc.ParseNumber(v.text())
	}
	return 0, false
}
