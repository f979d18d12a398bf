// Package value holds what a key can be besides a string.
package value

// An Object is a value that lives on the Go heap. It is used only under the
// lock of the shard that holds it.
type Object interface {
	// Type is the reply of TYPE.
	Type() string
	// Memory estimates the bytes in use, in constant time.
	Memory() int64
	// Clone returns a copy that shares nothing that can change.
	Clone() Object
}
