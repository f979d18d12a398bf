// Package resp parses Redis requests and writes RESP2 and RESP3 replies.
//
// It does no I/O: a [Parser] reads in place from the bytes that have arrived so
// far, and a [Writer] appends to a slice. Requests may be arrays or inline
// commands, and are held to Redis's size limits.
package resp

import (
	"bytes"
	"math"

	"github.com/cellserver/cellserver/internal/util/bulk"
	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/internal/util/words"
)

const (
	maxLine     = 64 << 10
	maxArgument = 512 << 20

	maxUnauthenticatedArguments = 10
	maxUnauthenticatedArgument  = 16 << 10
)

type protocolError string

func (e protocolError) Error() string { return "Protocol error: " + string(e) }

// A Parser reads the requests of one connection. It holds no input, only how
// much of an incomplete request it has checked, so a request that arrives in
// many pieces costs no more than twice one that arrives whole.
//
// The zero value is ready for use.
type Parser struct {
	// Unauthenticated holds requests to Redis's limits before AUTH:
	// 10 arguments of 16 KB each.
	Unauthenticated bool

	checked int // bytes of the incomplete request known to be well formed
	missing int // its arguments that lie past those bytes
}

// Parse reads the request that starts input, appends its arguments to args and
// returns them with the request's size. The arguments may alias input. An empty
// request, such as a blank line, has a size and no arguments.
//
// A size of 0 means that the request is incomplete: call again with the same
// bytes and more. An error has Redis's wording and ends the connection.
func (p *Parser) Parse(args [][]byte, input []byte) (_ [][]byte, size int, err error) {
	if len(input) == 0 {
		return args, 0, nil
	}
	if input[0] != '*' {
		return p.parseInline(args, input)
	}
	if p.missing > 0 {
		if err := p.checkMore(input); err != nil || p.missing > 0 {
			return args, 0, err
		}
	}
	count, at, err := p.argumentCount(input)
	if at == 0 {
		return args, 0, err
	}
	before := len(args)
	for ; count > 0; count-- {
		start, end, ok := bulk.Short(input, at)
		if !ok {
			if start, end, err = p.argument(input, at); end == 0 {
				p.checked, p.missing = at, count
				return args[:before], 0, err
			}
		}
		args = append(args, input[start:end:end])
		at = end + 2
	}
	p.checked = 0
	return args, at, nil
}

// checkMore moves past the arguments that have arrived since the last call.
func (p *Parser) checkMore(input []byte) error {
	for ; p.missing > 0; p.missing-- {
		_, end, err := p.argument(input, p.checked)
		if end == 0 {
			return err
		}
		p.checked = end + 2
	}
	return nil
}

// argumentCount reads the "*n" line. next is 0 if it is incomplete or wrong.
func (p *Parser) argumentCount(input []byte) (count, next int, err error) {
	if len(input) >= 4 && input[1]-'0' <= 9 && input[2] == '\r' {
		return int(input[1] - '0'), 4, nil
	}
	line, next, err := headerLine(input, 0, "too big mbulk count string")
	if next == 0 {
		return 0, 0, err
	}
	n, ok := number.ParseInt(line[1:])
	switch {
	case !ok || n > math.MaxInt32:
		return 0, 0, protocolError("invalid multibulk length")
	case p.Unauthenticated && n > maxUnauthenticatedArguments:
		return 0, 0, protocolError("unauthenticated multibulk length")
	}
	return int(max(n, 0)), next, nil
}

// argument locates the bulk string whose "$n" line begins at input[at].
// end is 0 if it is incomplete or wrong.
func (p *Parser) argument(input []byte, at int) (start, end int, err error) {
	line, start, err := headerLine(input, at, "too big bulk count string")
	if start == 0 {
		return 0, 0, err
	}
	if input[at] != '$' {
		return 0, 0, protocolError("expected '$', got '" + string(input[at:at+1]) + "'")
	}
	length, ok := number.ParseInt(line[1:])
	switch {
	case !ok || length < 0 || length > maxArgument:
		return 0, 0, protocolError("invalid bulk length")
	case p.Unauthenticated && length > maxUnauthenticatedArgument:
		return 0, 0, protocolError("unauthenticated bulk length")
	case int(length)+2 > len(input)-start:
		return 0, 0, nil
	}
	return start, start + int(length), nil
}

// headerLine returns the line at input[at] and where the next one begins, or 0.
// Like Redis, it takes any byte after the \r for the \n.
func headerLine(input []byte, at int, tooBig protocolError) (line []byte, next int, err error) {
	rest := input[at:min(len(input), at+maxLine+1)]
	length := bytes.IndexByte(rest, '\r')
	switch {
	case length < 0 && len(rest) > maxLine:
		return nil, 0, tooBig
	case length < 0 || at+length+2 > len(input):
		return nil, 0, nil
	}
	return rest[:length], at + length + 2, nil
}

func (p *Parser) parseInline(args [][]byte, input []byte) ([][]byte, int, error) {
	input = input[:min(len(input), maxLine+1)]
	newline := bytes.IndexByte(input[p.checked:], '\n')
	if newline < 0 {
		if len(input) > maxLine {
			return args, 0, protocolError("too big inline request")
		}
		p.checked = len(input)
		return args, 0, nil
	}
	line := input[:p.checked+newline]
	p.checked = 0
	split, ok := words.Split(args, bytes.TrimSuffix(line, []byte("\r")))
	if !ok {
		return args, 0, protocolError("unbalanced quotes in request")
	}
	return split, len(line) + 1, nil
}
