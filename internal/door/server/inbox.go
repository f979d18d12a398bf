package server

import "sync"

const readBufferSize = 16 << 10

// An inbox holds the bytes that have arrived and are not yet a whole request.
// It has no buffer while there are none, and never one of more than twice their size.
type inbox struct {
	pending []byte
	pool    *sync.Pool
}

// space returns room to read into, and grows little past limit.
func (in *inbox) space(limit int64) []byte {
	switch held := len(in.pending); {
	case in.pending == nil:
		in.pending = in.pool.Get().(*[readBufferSize]byte)[:0]
	case held == cap(in.pending):
		room := min(int64(held), max(limit-int64(held), readBufferSize))
		in.moveTo(make([]byte, 0, held+int(room)), in.pending)
	}
	return in.pending[len(in.pending):cap(in.pending)]
}

// filled takes in n bytes read into space, and returns all that is pending.
func (in *inbox) filled(n int) []byte {
	in.pending = in.pending[:len(in.pending)+n]
	return in.pending
}

// discard drops the first n pending bytes.
func (in *inbox) discard(n int) {
	switch rest := in.pending[n:]; {
	case len(rest) == 0:
		in.moveTo(nil, nil)
	case n == 0:
	case cap(in.pending) > max(readBufferSize, 2*len(rest)):
		in.moveTo(make([]byte, 0, max(readBufferSize, 2*len(rest))), rest)
	default:
		in.pending = append(in.pending[:0], rest...)
	}
}

func (in *inbox) moveTo(buffer, kept []byte) {
	old := in.pending
	in.pending = append(buffer, kept...)
	if cap(old) == readBufferSize {
		in.pool.Put((*[readBufferSize]byte)(old[:readBufferSize]))
	}
}
