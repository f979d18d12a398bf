package rdb

import (
	"bufio"
	"io"
	"strconv"

	"github.com/cellserver/cellserver/resp"
)

// AppendCommand appends the one RESP command that makes a key. It does not look at k.DB.
func AppendCommand(dst []byte, k *Key) []byte {
	w := resp.Writer{Buf: dst}
	begin := func(command string, words int) {
		w.Array(words)
		w.BulkString(command)
		w.Bulk(k.Name)
	}
	switch {
	case k.Object != nil:
		begin("RESTORE", 6)
		w.BulkInt(k.Expiry)
		w.Bulk(AppendPayload(nil, k))
		w.BulkString("REPLACE")
		w.BulkString("ABSTTL")
	case k.Expiry != 0:
		begin("SET", 5)
		w.Bulk(k.Text)
		w.BulkString("PXAT")
		w.BulkInt(k.Expiry)
	default:
		begin("SET", 3)
		w.Bulk(k.Text)
	}
	return w.Buf
}

// A CommandWriter writes keys as the RESP commands that make them on a server that
// lacks them. After an error, every call returns that error.
type CommandWriter struct {
	out *bufio.Writer
	err error
}

// NewCommandWriter buffers what it writes to w.
func NewCommandWriter(w io.Writer) *CommandWriter {
	return &CommandWriter{out: bufio.NewWriterSize(w, blockSize)}
}

// Write adds commands from AppendCommand.
func (w *CommandWriter) Write(commands []byte) (n int, err error) {
	if w.err == nil {
		n, w.err = w.out.Write(commands)
	}
	return n, w.err
}

// WriteLarge writes a run of short commands. The expiry comes last, so that half a key never expires.
func (w *CommandWriter) WriteLarge(k *LargeKey) error {
	k.view.rebuild(w, k.key.Name)
	if k.key.Expiry != 0 {
		w.putCommand("PEXPIREAT", k.key.Name, decimal(k.key.Expiry))
	}
	return w.err
}

// Close writes what is buffered. It does not close what it was written to.
func (w *CommandWriter) Close() error {
	if w.err == nil {
		w.err = w.out.Flush()
	}
	return w.err
}

// put leaves any error in w.err.
func (w *CommandWriter) put(data []byte) { _, _ = w.Write(data) }

func (w *CommandWriter) putCommand(command string, key []byte, args ...[]byte) {
	w.putLength('*', 2+len(args))
	w.putWord([]byte(command))
	w.putWord(key)
	for _, arg := range args {
		w.putWord(arg)
	}
}

// putWord, unlike a resp.Writer, makes no copy of all of a long word.
func (w *CommandWriter) putWord(word []byte) {
	w.putLength('$', len(word))
	w.put(word)
	w.put(append(w.out.AvailableBuffer(), "\r\n"...))
}

func (w *CommandWriter) putLength(marker byte, length int) {
	line := append(w.out.AvailableBuffer(), marker)
	line = strconv.AppendInt(line, int64(length), 10)
	w.put(append(line, "\r\n"...))
}

func decimal(n int64) []byte { return strconv.AppendInt(nil, n, 10) }
