package rdb

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"slices"
)

// A Writer makes a snapshot file. After an error, every call returns that error.
type Writer struct {
	file summingWriter
	out  *bufio.Writer
	err  error
}

type summingWriter struct {
	io.Writer
	sum uint64
}

func (w *summingWriter) Write(data []byte) (int, error) {
	w.sum = updateChecksum(w.sum, data)
	return w.Writer.Write(data)
}

// NewWriter begins a file with the given fields. It buffers what it writes to w.
func NewWriter(w io.Writer, aux map[string]string) *Writer {
	head := fmt.Appendf(nil, "REDIS%04d", writtenVersion)
	for _, name := range slices.Sorted(maps.Keys(aux)) {
		head = appendString(appendString(append(head, opAux), []byte(name)), []byte(aux[name]))
	}
	writer := &Writer{file: summingWriter{Writer: w}}
	writer.out = bufio.NewWriterSize(&writer.file, blockSize)
	_, writer.err = writer.out.Write(head)
	return writer
}

// Write adds records from AppendSelect and AppendKey.
func (w *Writer) Write(records []byte) (n int, err error) {
	if w.err == nil {
		n, w.err = w.out.Write(records)
	}
	return n, w.err
}

// put leaves any error in w.err.
func (w *Writer) put(data []byte) { _, _ = w.Write(data) }

// putString makes no copy of all of a long text.
func (w *Writer) putString(text []byte) {
	w.put(appendNumber(w.out.AvailableBuffer(), uint64(len(text))))
	w.put(text)
}

// putFrom writes head, and then size bytes of body. It returns head emptied, for what follows the body.
func (w *Writer) putFrom(head []byte, body io.Reader, size int64) []byte {
	w.put(head)
	if w.err == nil {
		_, w.err = io.CopyN(w.out, body, size)
	}
	return head[:0]
}

// Close ends the snapshot. It does not close what it was written to.
func (w *Writer) Close() error {
	if _, err := w.Write([]byte{opEnd}); err != nil {
		return err
	}
	w.err = w.out.Flush()
	if w.err == nil {
		_, w.err = w.file.Write(binary.LittleEndian.AppendUint64(nil, w.file.sum))
	}
	return w.err
}
