package resp

import (
	"github.com/tidwall/redcon"

	"github.com/cellserver/cellserver/internal/util/number"
)

// A Writer appends replies to a buffer. Where RESP2 lacks a type, it writes
// what Redis writes in its place.
type Writer struct {
	// Buf holds the replies so far.
	Buf []byte
	// RESP3 selects the protocol version.
	RESP3 bool
}

// Status writes a simple string. Line breaks in it become spaces.
func (w *Writer) Status(text string) { w.Buf = redcon.AppendString(w.Buf, text) }

// Error writes an error, which starts with its code, as in "ERR syntax error".
// Line breaks in it become spaces.
func (w *Writer) Error(text string) { w.Buf = redcon.AppendError(w.Buf, text) }

// Int writes an integer.
func (w *Writer) Int(n int64) {
	if n == -1 { // in nearly every limiter reply
		w.Buf = append(w.Buf, ":-1\r\n"...)
		return
	}
	w.numberLine(':', n)
}

func (w *Writer) numberLine(marker byte, n int64) {
	switch {
	case uint64(n) < 10:
		w.Buf = append(w.Buf, marker, '0'+byte(n), '\r', '\n')
	case uint64(n) < 100:
		w.Buf = append(w.Buf, marker, '0'+byte(n)/10, '0'+byte(n)%10, '\r', '\n')
	default:
		w.Buf = append(number.AppendInt(append(w.Buf, marker), n), "\r\n"...)
	}
}

// Bulk writes a binary-safe string.
func (w *Writer) Bulk(text []byte) {
	w.numberLine('$', int64(len(text)))
	w.Buf = append(append(w.Buf, text...), "\r\n"...)
}

// BulkString is Bulk for a Go string.
func (w *Writer) BulkString(text string) { w.Buf = redcon.AppendBulkString(w.Buf, text) }

// BulkInt writes a number as a string.
func (w *Writer) BulkInt(n int64) {
	const leastOfTenDigits = 1e9
	if n < leastOfTenDigits {
		var digits [20]byte
		w.Bulk(number.AppendInt(digits[:0], n))
		return
	}
	// Times are this long, and most effects hold one. They are written in place, and their length afterwards.
	const header = "$10\r\n"
	start := len(w.Buf)
	buf := number.AppendInt(append(w.Buf, header...), n)
	buf[start+2] += byte(len(buf) - start - len(header) - 10)
	w.Buf = append(buf, "\r\n"...)
}

// Null writes the absence of a string.
func (w *Writer) Null() { w.either("$-1\r\n", "_\r\n") }

// NullArray writes the absence of an array.
func (w *Writer) NullArray() { w.either("*-1\r\n", "_\r\n") }

// Bool writes a boolean: 1 or 0 in RESP2.
func (w *Writer) Bool(b bool) {
	if b {
		w.either(":1\r\n", "#t\r\n")
	} else {
		w.either(":0\r\n", "#f\r\n")
	}
}

// Double writes a floating-point number: a string in RESP2.
func (w *Writer) Double(f float64) {
	var digits [32]byte
	text := number.AppendFloat(digits[:0], f)
	if !w.RESP3 {
		w.Bulk(text)
		return
	}
	w.Buf = append(append(append(w.Buf, ','), text...), "\r\n"...)
}

// Verbatim writes text that is meant to be shown as it is: a string in RESP2.
func (w *Writer) Verbatim(text string) {
	if !w.RESP3 {
		w.BulkString(text)
		return
	}
	start := len(w.Buf)
	w.BulkString("txt:" + text)
	w.Buf[start] = '='
}

// Array starts an array of n elements.
func (w *Writer) Array(n int) { w.numberLine('*', int64(n)) }

// Map starts a map of n pairs: an array of 2n elements in RESP2.
func (w *Writer) Map(n int) {
	if !w.RESP3 {
		n *= 2
	}
	w.aggregate('%', n)
}

// Set starts a set of n elements: an array in RESP2.
func (w *Writer) Set(n int) { w.aggregate('~', n) }

// Push starts a message that answers no request: an array in RESP2.
func (w *Writer) Push(n int) { w.aggregate('>', n) }

func (w *Writer) aggregate(resp3Marker byte, n int) {
	start := len(w.Buf)
	w.Array(n)
	if w.RESP3 {
		w.Buf[start] = resp3Marker
	}
}

func (w *Writer) either(resp2, resp3 string) {
	if w.RESP3 {
		w.Buf = append(w.Buf, resp3...)
	} else {
		w.Buf = append(w.Buf, resp2...)
	}
}
