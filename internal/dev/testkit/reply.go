package testkit

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

const (
	crlf = "\r\n"
	// maxDepth is far beyond the nesting of any real reply.
	maxDepth = 1024
)

// Reply is one RESP2 or RESP3 reply, both as bytes and as a tree.
type Reply struct {
	// Wire is the reply as it stood on the wire.
	Wire string
	// Kind is the first byte of Wire.
	Kind byte
	// Null marks the null of RESP3, and the null string and array of RESP2.
	Null bool
	// Text is the content of a string, error, number or boolean. The format
	// of a verbatim string, such as "txt:", is left out.
	Text string
	// Int is the value of an integer.
	Int int64
	// Items are the elements of an aggregate. A map alternates keys and values.
	Items []Reply
}

// IsError reports whether r is an error reply.
func (r Reply) IsError() bool { return r.Kind == '-' || r.Kind == '!' }

// Texts returns the Text of each item.
func (r Reply) Texts() []string {
	texts := make([]string, len(r.Items))
	for i, item := range r.Items {
		texts[i] = item.Text
	}
	return texts
}

// Map returns the items of a map, or of the flat array that RESP2 sends for one.
func (r Reply) Map() map[string]Reply {
	fields := make(map[string]Reply, len(r.Items)/2)
	for i := 0; i+1 < len(r.Items); i += 2 {
		fields[r.Items[i].Text] = r.Items[i+1]
	}
	return fields
}

// Decode parses the bytes of exactly one reply.
func Decode(wire string) (Reply, error) {
	reply, err := readReply(bufio.NewReader(strings.NewReader(wire)), 0)
	if err == nil && len(reply.Wire) < len(wire) {
		err = fmt.Errorf("%d bytes follow the reply", len(wire)-len(reply.Wire))
	}
	return reply, err
}

func readReply(r *bufio.Reader, depth int) (Reply, error) {
	line, err := r.ReadString('\n')
	if err != nil {
		if line != "" {
			err = cutShort(err)
		}
		return Reply{}, err
	}
	text, ok := strings.CutSuffix(line[1:], crlf)
	if !ok || depth > maxDepth {
		return Reply{}, malformed(line)
	}
	reply := Reply{Wire: line, Kind: line[0]}
	switch reply.Kind {
	case '+', '-', ',', '(', '#':
		reply.Text = text
		return reply, nil
	case '_':
		reply.Null = true
		return reply, nil
	}
	n, err := strconv.ParseInt(text, 10, 64)
	switch {
	case err != nil:
		err = malformed(line)
	case reply.Kind == ':':
		reply.Text, reply.Int = text, n
	case n == -1 && (reply.Kind == '$' || reply.Kind == '*'):
		reply.Null = true
	case n >= 0 && strings.Contains("$=!", line[:1]):
		err = reply.readBody(r, n)
	case n >= 0 && strings.Contains("*~>%", line[:1]):
		err = reply.readItems(r, uint64(n), depth)
	default:
		err = malformed(line)
	}
	return reply, cutShort(err)
}

// readBody allocates for the bytes that arrive, not for the declared size.
func (r *Reply) readBody(from *bufio.Reader, size int64) error {
	var wire strings.Builder
	header := r.Wire
	wire.WriteString(header)
	for _, n := range []int64{size, int64(len(crlf))} {
		if _, err := io.CopyN(&wire, from, n); err != nil {
			return err
		}
	}
	r.Wire = wire.String()
	var ok bool
	if r.Text, ok = strings.CutSuffix(r.Wire[len(header):], crlf); !ok {
		return malformed(r.Wire)
	}
	if r.Kind == '=' {
		_, r.Text, _ = strings.Cut(r.Text, ":")
	}
	return nil
}

func (r *Reply) readItems(from *bufio.Reader, count uint64, depth int) error {
	if r.Kind == '%' {
		count *= 2
	}
	var wire strings.Builder
	wire.WriteString(r.Wire)
	for range count {
		item, err := readReply(from, depth+1)
		if err != nil {
			return err
		}
		r.Items = append(r.Items, item)
		wire.WriteString(item.Wire)
	}
	r.Wire = wire.String()
	return nil
}

func malformed(wire string) error { return fmt.Errorf("malformed reply %.80q", wire) }

// cutShort keeps io.EOF for a connection that ends between replies.
func cutShort(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
