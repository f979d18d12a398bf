// Package reply is a resp.Writer that stops growing at its client's output limit, and can write for a script instead.
package reply

import (
	"math"
	"slices"

	"github.com/cellserver/cellserver/resp"
)

const (
	// Free is the length up to which replies are never refused.
	Free = 256 << 10
	// framing is more than goes around a text, and more than any number.
	framing = 64
)

// A Writer drops what is written once its replies would be too long. The command goes on
// to its end, so that it has its whole effect, and the client must then be closed.
//
// Only what can be much longer than the request is checked: texts and scores.
type Writer struct {
	resp.Writer
	// Limit returns the client's, or 0 for none. It may be nil.
	Limit func() int64
	// Overflowed says that something was dropped.
	Overflowed bool
	// Itemized makes Buf hold [Items].
	Itemized bool
}

// HasRoom reports whether a text of that length may be appended to Buf.
func (w *Writer) HasRoom(length int) bool {
	return len(w.Buf)+length <= Free-framing || w.grow(length+framing)
}

// Expect says that texts will follow, whose length in all it finds out if there is a limit.
// If they cannot follow, none of them is copied.
func (w *Writer) Expect(length func() int) {
	if most := w.most(); most < math.MaxInt && len(w.Buf)+length() > most {
		w.Overflowed = true
	}
}

// most is the longest that Buf may become.
func (w *Writer) most() int {
	if w.Limit == nil {
		return math.MaxInt
	}
	limit := w.Limit()
	if limit == 0 || limit > math.MaxInt-Free {
		return math.MaxInt
	}
	return int(limit) + Free
}

func (w *Writer) grow(more int) bool {
	needed, most := len(w.Buf)+more, w.most()
	w.Overflowed = w.Overflowed || needed > most
	if !w.Overflowed && needed > cap(w.Buf) {
		// In few steps, since each copies all that is there, and what is never written takes no memory.
		w.Buf = append(make([]byte, 0, min(max(needed, 4*cap(w.Buf)), most)), w.Buf...)
	}
	return !w.Overflowed
}

// Insert puts what write writes before the replies from start on, for a head that depends on them.
func (w *Writer) Insert(start int, write func(head *Writer)) {
	head := Writer{Writer: resp.Writer{RESP3: w.RESP3}, Itemized: w.Itemized}
	write(&head)
	w.Buf = slices.Insert(w.Buf, start, head.Buf...)
}
