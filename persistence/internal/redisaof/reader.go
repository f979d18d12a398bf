package redisaof

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"github.com/cellserver/cellserver/resp"
)

const (
	readSize      = 64 << 10
	maxAnnotation = 64 << 10
)

// A TornError means that the file ends inside the command or transaction that
// starts at Offset, and that nothing can have followed it.
type TornError struct{ Offset int64 }

func (e *TornError) Error() string { return fmt.Sprintf("torn tail at offset %d", e.Offset) }

// A DamageError means that the command at Offset is not as Redis writes them.
type DamageError struct {
	Offset int64
	Reason string
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("damage at offset %d: %s", e.Offset, e.Reason)
}

// commandStart matches the end of one command and the next up to its name.
var commandStart = regexp.MustCompile(`\r\n\*\d+\r\n\$\d+\r\n[A-Za-z][\w.]*\r\n`)

// A Reader reads the commands of one file.
type Reader struct {
	source io.Reader
	// window[used:] is what has been read from offset on.
	window []byte
	used   int
	offset int64
	// inTransaction is set from a MULTI, whose EXEC is then in the window, to that EXEC.
	inTransaction bool
	args          [][]byte
	err           error
}

// NewReader reads the commands in r, whose first byte is at offset start of its file.
func NewReader(r io.Reader, start int64) *Reader { return &Reader{source: r, offset: start} }

// Offset returns where in the file the last command that Next returned ends.
// After io.EOF it is the file's size.
func (r *Reader) Offset() int64 { return r.offset }

// Next returns a command, which is valid until the next call. It leaves out
// annotations, MULTI and EXEC, and gives nothing of a transaction that is not
// whole. Its errors are final: io.EOF, a [*TornError], a [*DamageError] or the source's.
func (r *Reader) Next() (args [][]byte, err error) {
	for r.err == nil && len(args) == 0 {
		args, r.err = r.step()
	}
	return args, r.err
}

// step consumes one entry, and returns it if it is an ordinary command.
func (r *Reader) step() ([][]byte, error) {
	args, size, err := r.peek(0)
	switch {
	case err != nil:
	case isOnly(args, "MULTI"):
		args, r.inTransaction, err = nil, true, r.findExec(size)
	case isOnly(args, "EXEC") && !r.inTransaction:
		err = r.damage(0, "EXEC without MULTI")
	case isOnly(args, "EXEC"):
		args, r.inTransaction = nil, false
	}
	if err != nil {
		return nil, err
	}
	r.used += size
	r.offset += int64(size)
	return args, nil
}

// findExec reads ahead to the end of a transaction.
func (r *Reader) findExec(ahead int) error {
	for {
		args, size, err := r.peek(ahead)
		switch {
		case err != nil:
			return err
		case isOnly(args, "EXEC"):
			return nil
		case isOnly(args, "MULTI"):
			return r.damage(ahead, "MULTI inside a transaction")
		case len(args) == 1 && len(args[0]) == len("EXEC"):
			// No such command is ever logged. Reading on would take the rest of the file for a torn transaction.
			return r.damage(ahead, fmt.Sprintf("%q in place of EXEC", args[0]))
		}
		ahead += size
	}
}

func isOnly(args [][]byte, command string) bool {
	return len(args) == 1 && bytes.EqualFold(args[0], []byte(command))
}

// peek reads the entry that starts ahead bytes after offset. An annotation has no arguments.
func (r *Reader) peek(ahead int) (args [][]byte, size int, err error) {
	var parser resp.Parser
	for {
		if args, size, err = parseEntry(&parser, r.args[:0], r.window[r.used+ahead:]); err != nil {
			return nil, 0, r.damage(ahead, err.Error())
		}
		if size > 0 {
			r.args = args
			return args, size, nil
		}
		if err := r.fill(); errors.Is(err, io.EOF) {
			return nil, 0, r.judgeEnd(ahead)
		} else if err != nil {
			return nil, 0, err
		}
	}
}

func (r *Reader) fill() error {
	if r.used > 0 {
		r.window, r.used = slices.Delete(r.window, 0, r.used), 0
	}
	r.window = slices.Grow(r.window, readSize)
	n, err := io.ReadAtLeast(r.source, r.window[len(r.window):cap(r.window)], 1)
	r.window = r.window[:len(r.window)+n]
	return err
}

// judgeEnd says what it means that the file ends before the entry at ahead
// does. With no checksums, a length that has grown looks like a torn tail,
// except that the commands after it show through.
func (r *Reader) judgeEnd(ahead int) error {
	rest := r.window[r.used:]
	switch {
	case len(rest) == 0:
		return io.EOF
	case commandStart.Match(rest[ahead:]):
		return r.damage(ahead, "a command runs past the end of the file, yet others seem to follow it")
	}
	return &TornError{r.offset}
}

func (r *Reader) damage(ahead int, reason string) error {
	return &DamageError{r.offset + int64(ahead), reason}
}

// parseEntry returns a size of 0 for an entry that is incomplete.
func parseEntry(parser *resp.Parser, args [][]byte, input []byte) (_ [][]byte, size int, err error) {
	switch {
	case len(input) == 0:
		return args, 0, nil
	case input[0] == '#':
		size = bytes.IndexByte(input[:min(len(input), maxAnnotation)], '\n') + 1
		if size == 0 && len(input) >= maxAnnotation {
			err = errors.New("an annotation does not end")
		}
		return args, size, err
	case input[0] != '*':
		return nil, 0, fmt.Errorf("a command starts with %q", input[:1])
	}
	args, size, err = parser.Parse(args, input)
	switch {
	case size > 0 && len(args) == 0:
		err = errors.New("a command is empty")
	case size > 0 && !linesEndRight(input[:size], args):
		err = errors.New("a line does not end where its length says")
	}
	return args, size, err
}

// linesEndRight checks the bytes that the parser skips unseen.
func linesEndRight(command []byte, args [][]byte) bool {
	ok := true
	endLine := func(length int) {
		var found bool
		command, found = bytes.CutPrefix(command[min(length, len(command)):], []byte("\r\n"))
		ok = ok && found
	}
	endHeader := func() { endLine(max(bytes.IndexByte(command, '\r'), 0)) }
	endHeader()
	for _, arg := range args {
		endHeader()
		endLine(len(arg))
	}
	return ok
}
