package value

import (
	"iter"
	"unsafe"

	"github.com/cellserver/cellserver/internal/util/allocation"
)

// Redis's default limits for a small hash, whose order clients can see.
const (
	maxPackedFields    = 512
	maxPackedFieldSize = 64 // of a value too
)

// A Hash maps fields to values. The zero value is empty. It copies what it is
// given. What it returns must not be changed, and is valid until the next change.
//
// A hash keeps its fields in the order of their insertion until it first
// becomes large.
type Hash struct {
	small      packed // each field, then its value
	large      *dict[string]
	valueBytes int64 // in large
}

// Type is the reply of TYPE.
func (*Hash) Type() string { return "hash" }

// Encoding is the reply of OBJECT ENCODING.
func (h *Hash) Encoding() string { return packedOr(h.large == nil, "hashtable") }

// Empty reports whether there are no fields.
func (h *Hash) Empty() bool { return h.Len() == 0 }

// Memory estimates the bytes in use.
func (h *Hash) Memory() int64 {
	if h.large != nil {
		return int64(unsafe.Sizeof(*h)) + h.large.memory() + h.valueBytes
	}
	return int64(unsafe.Sizeof(*h)) + h.small.memory()
}

// Clone copies the hash.
func (h *Hash) Clone() Object {
	if h.large != nil {
		return &Hash{large: h.large.clone(), valueBytes: h.valueBytes}
	}
	return &Hash{small: h.small.clone()}
}

// View is described at [Collection].
func (h *Hash) View() *View {
	if h.large == nil {
		return nil
	}
	return h.large.newView(func(field, value string) Element { return Element{Text: bytesOf(field), Value: bytesOf(value)} })
}

// Len counts the fields.
func (h *Hash) Len() int {
	if h.large != nil {
		return h.large.len()
	}
	return h.small.len() / 2
}

// Get returns a field's value.
func (h *Hash) Get(field []byte) (value []byte, found bool) {
	if h.large != nil {
		text, found := h.large.get(field)
		return bytesOf(text), found
	}
	offset, found := h.small.find(field, 2)
	if found {
		value, _ = h.small.at(h.small.skip(offset, 1))
	}
	return value, found
}

// Set gives a field a value, and reports whether the field is new.
func (h *Hash) Set(field, value []byte) (added bool) {
	if h.large == nil {
		offset, found := h.small.find(field, 2)
		fits := max(len(field), len(value)) <= maxPackedFieldSize
		switch {
		case fits && found:
			h.small.splice(h.small.skip(offset, 1), 1, value)
			return false
		case fits && h.Len() < maxPackedFields:
			h.small.insert(offset, field, value)
			return true
		}
		h.enlarge()
	}
	e, added := h.large.ensure(field)
	h.valueBytes += allocation.Size(len(value)) - allocation.Size(len(e.value))
	e.value = string(value)
	return added
}

func (h *Hash) enlarge() {
	enlarged := Hash{large: newDict[string]()}
	for field, value := range h.All() {
		enlarged.Set(field, value)
	}
	*h = enlarged
}

// Delete removes a field, and reports whether it was there.
func (h *Hash) Delete(field []byte) bool {
	if h.large != nil {
		value, found := h.large.delete(field)
		h.valueBytes -= allocation.Size(len(value))
		return found
	}
	offset, found := h.small.find(field, 2)
	if found {
		h.small.remove(offset, 2)
	}
	return found
}

// All yields each field with its value. The hash must not change meanwhile.
func (h *Hash) All() iter.Seq2[[]byte, []byte] {
	return func(yield func(field, value []byte) bool) {
		if h.large != nil {
			for field, value := range h.large.all() {
				if !yield(bytesOf(field), bytesOf(value)) {
					return
				}
			}
		}
		for offset := 0; offset < h.small.end(); {
			field, valueOffset := h.small.at(offset)
			value, next := h.small.at(valueOffset)
			if !yield(field, value) {
				return
			}
			offset = next
		}
	}
}

// Scan visits up to count fields, or all of a small hash. The calls from cursor
// 0 until it returns 0 visit every field that is there throughout, at least once.
func (h *Hash) Scan(cursor uint64, count int64, visit func(field, value []byte)) (next uint64) {
	if h.large != nil {
		return h.large.scan(cursor, count, func(field, value string) { visit(bytesOf(field), bytesOf(value)) })
	}
	for field, value := range h.All() {
		visit(field, value)
	}
	return 0
}
