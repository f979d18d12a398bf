// Package testkit is what tests and benchmarks share: a raw RESP client, and
// servers run as child processes. It shares no code with the server, so a
// fault in the server's encoding cannot hide itself.
package testkit

import (
	"bufio"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"
)

// DefaultTimeout is how long a new Client waits for one write or one reply.
const DefaultTimeout = 20 * time.Second

// Client is one connection. One goroutine may write while another reads.
type Client struct {
	// Timeout bounds each write, and each read of a whole reply.
	Timeout time.Duration

	conn   net.Conn
	reader *bufio.Reader
}

// Dial connects to a TCP address.
func Dial(addr string) (*Client, error) {
	conn, err := net.DialTimeout("tcp", addr, DefaultTimeout)
	if err != nil {
		return nil, err
	}
	return NewClient(conn), nil
}

// NewClient takes over an open connection of any kind.
func NewClient(conn net.Conn) *Client {
	return &Client{Timeout: DefaultTimeout, conn: conn, reader: bufio.NewReader(conn)}
}

// Close closes the connection.
func (c *Client) Close() error { return c.conn.Close() }

// AppendCommand appends the request for one command to dst.
func AppendCommand(dst []byte, args ...string) []byte {
	dst = appendHeader(dst, '*', len(args))
	for _, arg := range args {
		dst = appendHeader(dst, '$', len(arg))
		dst = append(append(dst, arg...), crlf...)
	}
	return dst
}

func appendHeader(dst []byte, kind byte, n int) []byte {
	return append(strconv.AppendInt(append(dst, kind), int64(n), 10), crlf...)
}

// SendRaw writes bytes as they are.
func (c *Client) SendRaw(raw []byte) error {
	if err := c.conn.SetWriteDeadline(time.Now().Add(c.Timeout)); err != nil {
		return err
	}
	_, err := c.conn.Write(raw)
	return err
}

// Send writes one command and does not wait for its reply.
func (c *Client) Send(args ...string) error { return c.SendRaw(AppendCommand(nil, args...)) }

// Receive reads one whole reply. It returns io.EOF if the server closed the
// connection between replies. An error reply is a reply like any other.
func (c *Client) Receive() (Reply, error) {
	if err := c.conn.SetReadDeadline(time.Now().Add(c.Timeout)); err != nil {
		return Reply{}, err
	}
	return readReply(c.reader, 0)
}

// Do sends a command and reads its reply, which may be an error reply.
func (c *Client) Do(args ...string) (Reply, error) {
	if err := c.Send(args...); err != nil {
		return Reply{}, err
	}
	return c.Receive()
}

// Call is Do for commands that must succeed: an error reply becomes an error.
func (c *Client) Call(args ...string) (Reply, error) {
	reply, err := c.Do(args...)
	if err == nil && reply.IsError() {
		err = fmt.Errorf("%s: %s", args[0], reply.Text)
	}
	return reply, err
}

// Info returns the fields of INFO for the given sections.
func (c *Client) Info(sections ...string) (map[string]string, error) {
	reply, err := c.Call(append([]string{"INFO"}, sections...)...)
	if err != nil {
		return nil, err
	}
	fields := map[string]string{}
	for line := range strings.SplitSeq(reply.Text, crlf) {
		if name, value, ok := strings.Cut(line, ":"); ok {
			fields[name] = value
		}
	}
	return fields, nil
}
