// Package value holds what a key can be besides a string.
package value

// An Object is a value that lives on the Go heap. It is used only under the
// lock of the shard that holds it. Each type also has an entry in the table of package rdb.
type Object interface {
	// Type is the reply of TYPE.
	Type() string
	// Encoding is the reply of OBJECT ENCODING: Redis's word for the like of its form.
	Encoding() string
	// Memory estimates the bytes in use, in constant time.
	Memory() int64
	// Clone returns a copy that shares nothing that can change.
	Clone() Object
	// Empty is true of a value that no key may hold.
	Empty() bool
}

// packedOr names the encoding of a collection.
func packedOr(packed bool, large string) string {
	if packed {
		return "listpack"
	}
	return large
}
