package engine

import (
	"bytes"

	"github.com/cellserver/cellserver/internal/util/bulk"
)

// A shape is the bytes of a batch's last decision, before and after its first key. A service asks one limit
// of many keys, so the next request mostly has the same, and two comparisons take the place of parsing it.
type shape struct {
	head, tail []byte // nil unless the last request has a shape
	// number tells this shape from the batch's earlier ones, and is never 0.
	number uint64
}

func (s *shape) forget() { s.head, s.tail = nil, nil }

// note takes a request that has just been parsed from its bytes.
func (s *shape) note(r *Request, encoded []byte) {
	s.forget()
	if r.firstAt == 0 || r.Cmd.Flags&Decides == 0 || encoded[0] != '*' {
		return
	}
	end := len(encoded)
	for _, arg := range r.Args[r.firstAt+1:] {
		end -= bulkSize(len(arg))
	}
	s.head, s.tail = encoded[:end-bulkSize(len(r.Args[r.firstAt]))], encoded[end:]
	s.number++
	r.shape = s.number
}

// bulkSize is that of an argument with its framing. The parser takes no length with a leading zero.
func bulkSize(length int) int {
	size := length + len("$0\r\n\r\n")
	for ; length >= 10; length /= 10 {
		size++
	}
	return size
}

// match returns the key and the size of the request that starts input, if that is whole and has the shape. Else size is 0.
func (s *shape) match(input []byte) (key []byte, size int) {
	if s.head == nil || !bytes.HasPrefix(input, s.head) {
		return nil, 0
	}
	start, end, isShort := bulk.Short(input, len(s.head))
	if !isShort || !bytes.HasPrefix(input[end+len("\r\n"):], s.tail) {
		return nil, 0
	}
	return input[start:end:end], end + len("\r\n") + len(s.tail)
}

// addAlike adds a request that is the last one again, with another key.
func (b *batch) addAlike(key []byte) {
	b.requests = append(b.requests, Request{})
	last, r := &b.requests[len(b.requests)-2], &b.requests[len(b.requests)-1]
	start := len(b.words)
	b.words = append(b.words, last.Args...)
	r.Args = b.words[start:len(b.words):len(b.words)]
	r.Args[last.firstAt] = key
	r.Cmd, r.firstAt, r.onlyKey, r.shape = last.Cmd, last.firstAt, last.onlyKey, last.shape
	b.hashFirstKey(r)
}

// IsParsed is true if what the handler last parsed into the Call holds for this request too, which differs only in its one key.
func (c *Call) IsParsed() bool { return c.shape != 0 && c.shape == c.parsedShape }

// NoteParsed says that the handler has parsed this request into the Call. Requests of one shape follow each other, so nothing overwrites that.
func (c *Call) NoteParsed() {
	if c.onlyKey {
		c.parsedShape = c.shape
	}
}
