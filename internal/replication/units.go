package replication

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"github.com/cellserver/cellserver/internal/util/words"
	"github.com/cellserver/cellserver/resp"
)

// commandsPerRun bounds how long an exclusive transaction waits for the link.
const commandsPerRun = 64

// A Unit is one command, or those of a transaction. Each is a list of words.
type Unit [][][]byte

// A unitRun is a stretch of the stream that ends between two units. It is valid until the next is read.
type unitRun struct {
	raw        []byte
	units      []Unit
	asksForAck bool
}

// A unitReader cuts a stream into units.
type unitReader struct {
	source  io.Reader
	buffer  []byte
	pending []byte // the end of buffer, not yet given out

	parser resp.Parser
	// An unfinished transaction is only searched for its end, and parsed again
	// once it is whole. searched is how much of pending that has covered.
	searched int

	args     [][]byte
	commands [][][]byte
	units    []Unit
}

// fill waits for more of the stream. Memory follows the bytes that have arrived.
func (r *unitReader) fill() error {
	switch held := len(r.pending); {
	case cap(r.buffer) > 4*max(held, readSize):
		*r = unitReader{source: r.source, buffer: bytes.Clone(r.pending), parser: r.parser, searched: r.searched}
	case held < len(r.buffer):
		r.buffer = append(r.buffer[:0], r.pending...)
	}
	r.buffer = slices.Grow(r.buffer, readSize)
	n, err := r.source.Read(r.buffer[len(r.buffer):cap(r.buffer)])
	r.buffer = r.buffer[:len(r.buffer)+n]
	r.pending = r.buffer
	if n > 0 {
		return nil // any error comes again
	}
	return err
}

// next returns an empty run when it needs fill.
func (r *unitReader) next() (run unitRun, err error) {
	if r.searched > 0 {
		if whole, err := r.findExec(); !whole {
			return run, err
		}
	}
	r.args, r.commands, r.units = r.args[:0], r.commands[:0], r.units[:0]
	at, end, opened := 0, 0, -1 // opened is where the open transaction's commands start
	for len(r.commands) < commandsPerRun || opened >= 0 {
		args, size, err := r.parse(at)
		if err != nil {
			return run, err
		}
		if size == 0 {
			r.searched = at - end
			break
		}
		at += size
		switch {
		case len(args) == 0 || words.Is(args[0], "ping"):
		case words.Is(args[0], "replconf"):
			run.asksForAck = true
		case words.Is(args[0], "multi") && opened < 0:
			opened = len(r.commands)
		case words.Is(args[0], "exec") && opened >= 0:
			r.units, opened = append(r.units, r.commands[opened:]), -1
		default:
			r.commands = append(r.commands, args)
			if opened < 0 {
				r.units = append(r.units, r.commands[len(r.commands)-1:])
			}
		}
		if opened < 0 {
			end = at
		}
	}
	run.raw, run.units, r.pending = r.pending[:end], r.units, r.pending[end:]
	return run, nil
}

func (r *unitReader) findExec() (found bool, err error) {
	for {
		r.args = r.args[:0]
		args, size, err := r.parse(r.searched)
		if size == 0 {
			return false, err
		}
		r.searched += size
		if len(args) > 0 && words.Is(args[0], "exec") {
			r.searched = 0
			return true, nil
		}
	}
}

func (r *unitReader) parse(at int) (args [][]byte, size int, err error) {
	start := len(r.args)
	if r.args, size, err = r.parser.Parse(r.args, r.pending[at:]); err != nil {
		return nil, 0, fmt.Errorf("the primary's stream is not a list of commands: %w", err)
	}
	return slices.Clip(r.args[start:]), size, nil
}
