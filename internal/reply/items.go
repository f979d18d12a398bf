package reply

import (
	"encoding/binary"
	"math"

	"github.com/cellserver/cellserver/internal/util/number"
)

// Items are a reply for a script, which takes numbers as they are and needs no protocol.
// Each is a Kind, eight bytes of a number and, if the kind has one, a text of that length.
type Items []byte

// A Kind is that of an item. The elements of an array, map or set are the items that follow it.
type Kind byte

// The kinds. Those from Bulk on have a text.
const (
	Int Kind = iota
	Double
	Bool
	Missing // RESP2's null
	Null
	Array
	Map
	Set
	Bulk
	Status
	Error
	Verbatim
)

const itemHead = 1 + 8

// Next splits off the first item. For a Double, n has its bits.
func (items Items) Next() (kind Kind, n int64, text []byte, rest Items) {
	kind, n, rest = Kind(items[0]), int64(binary.LittleEndian.Uint64(items[1:])), items[itemHead:]
	if kind < Bulk {
		return kind, n, nil, rest
	}
	return kind, n, rest[:n], rest[n:]
}

func (w *Writer) item(kind Kind, n int64) {
	w.Buf = binary.LittleEndian.AppendUint64(append(w.Buf, byte(kind)), uint64(n))
}

func textItem[Text string | []byte](w *Writer, kind Kind, text Text) {
	w.item(kind, int64(len(text)))
	w.Buf = append(w.Buf, text...)
}

// either chooses the kind that the protocol would show.
func (w *Writer) either(resp2, resp3 Kind) Kind {
	if w.RESP3 {
		return resp3
	}
	return resp2
}

func (w *Writer) doubleItem(f float64) {
	if w.RESP3 {
		w.item(Double, int64(math.Float64bits(f)))
		return
	}
	var digits [32]byte
	textItem(w, Bulk, number.AppendFloat(digits[:0], f))
}

// lineItem has no line breaks, like its counterpart in the protocol.
func (w *Writer) lineItem(kind Kind, text string) {
	textItem(w, kind, text)
	line := w.Buf[len(w.Buf)-len(text):]
	for i, c := range line {
		if c == '\r' || c == '\n' {
			line[i] = ' '
		}
	}
}
