package rdb

import (
	"io"

	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/internal/value"
)

// pieceSize is about how much of a large value one command carries. A longer element is not split.
const pieceSize = 64 << 10

// rebuild gives the string its whole length first. With APPEND, the receiver
// would move it again and again as it grew, and be left with room to spare.
func (v textView) rebuild(w *CommandWriter, name []byte) {
	length := int64(v.length)
	w.putCommand("SETRANGE", name, decimal(length-1), []byte{0})
	w.forEachPiece(v.text, 0, length, func(offset int64, piece []byte) {
		w.putCommand("SETRANGE", name, decimal(offset), piece)
	})
}

func (view filterView) rebuild(w *CommandWriter, name []byte) {
	_, layers := splitFilterHeader(view.Header())
	var lengths []int64
	for _, layer := range layers {
		lengths = append(lengths, int64(layer.Bytes))
	}
	w.putChunks("BF.LOADCHUNK", name, view.Header(), view, lengths)
}

// putChunks numbers a filter's chunks as its SCANDUMP does. None may span two of its parts, whose lengths are given.
func (w *CommandWriter) putChunks(command string, name, header []byte, parts io.Reader, lengths []int64) {
	const headerIterator = 1
	w.putCommand(command, name, decimal(headerIterator), header)
	var start int64
	for _, length := range lengths {
		w.forEachPiece(parts, start, start+length, func(offset int64, piece []byte) {
			w.putCommand(command, name, decimal(headerIterator+offset+int64(len(piece))), piece)
		})
		start += length
	}
}

// forEachPiece reads from a source that stands at start, up to end or the first error.
func (w *CommandWriter) forEachPiece(source io.Reader, start, end int64, put func(offset int64, piece []byte)) {
	buffer := make([]byte, min(pieceSize, end-start))
	for offset := start; offset < end && w.err == nil; offset += pieceSize {
		piece := buffer[:min(pieceSize, end-offset)]
		if _, w.err = io.ReadFull(source, piece); w.err == nil {
			put(offset, piece)
		}
	}
}

// An adder is the command that adds elements to a collection, and how it takes each.
type adder struct {
	command    string
	appendArgs func(args [][]byte, e value.Element) [][]byte
}

func memberArgs(args [][]byte, e value.Element) [][]byte { return append(args, e.Text) }

func fieldArgs(args [][]byte, e value.Element) [][]byte { return append(args, e.Text, e.Value) }

func scoredArgs(args [][]byte, e value.Element) [][]byte {
	return append(args, number.AppendFloat(nil, e.Score), e.Text)
}

func (v collectionView) rebuild(w *CommandWriter, name []byte) {
	const framing = len("$10\r\n\r\n")
	var args [][]byte
	size := 0
	for element := range v.elements.Elements {
		if size >= pieceSize {
			w.putCommand(v.add.command, name, args...)
			args, size = args[:0], 0
		}
		if w.err != nil {
			return
		}
		counted := len(args)
		args = v.add.appendArgs(args, element)
		for _, arg := range args[counted:] {
			size += framing + len(arg)
		}
	}
	w.putCommand(v.add.command, name, args...)
}
