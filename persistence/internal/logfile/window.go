package logfile

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
)

// readAhead is the least that is read at once.
const readAhead = 256 << 10

// window buffers a part of a file.
type window struct {
	file  io.ReaderAt
	size  int64
	start int64
	data  []byte
}

// from returns the bytes at offset: at least count of them, or all up to the end of the file.
// They are valid until the next call.
func (w *window) from(offset, count int64) ([]byte, error) {
	count = min(count, w.size-offset)
	if offset >= w.start && offset+count <= w.start+int64(len(w.data)) {
		return w.data[offset-w.start:], nil
	}
	count = min(max(count, readAhead), w.size-offset)
	if count > math.MaxInt {
		return nil, fmt.Errorf("the frame at offset %d is too large for a 32-bit system", offset)
	}
	w.start, w.data = offset, slices.Grow(w.data[:0], int(count))
	n, err := w.file.ReadAt(w.data[:count], offset)
	if int64(n) < count {
		if errors.Is(err, io.EOF) { // the file has shrunk, which must not pass for the end of the log
			err = io.ErrUnexpectedEOF
		}
		return nil, fmt.Errorf("read at offset %d: %w", offset+int64(n), err)
	}
	w.data = w.data[:count]
	return w.data, nil
}
