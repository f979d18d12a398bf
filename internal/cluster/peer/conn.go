// Package peer is a node's side of its connections to the other nodes of its cluster.
package peer

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/cellserver/cellserver/internal/cluster/layout"
	"github.com/cellserver/cellserver/internal/cluster/ownership"
	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/replication"
)

// MaxData bounds that of a reply.
const MaxData = 1 << 20

var errNoAnswer = errors.New("no answer in time")

// A conn is of no more use after an error.
type conn struct {
	net.Conn
	socket  net.Conn // which closes without waiting, as TLS would
	replies *bufio.Reader
	request []byte // room for the next
	used    time.Time
}

// dial logs in as a replica does.
func dial(ctx context.Context, settings *config.Settings, to *layout.Node) (*conn, error) {
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", to.Address(settings.TLSReplication).Dialable())
	if err != nil {
		return nil, err
	}
	c := &conn{Conn: socket, socket: socket}
	if settings.TLSReplication {
		c.Conn = tls.Client(socket, settings.TLSClientConfig)
	}
	c.replies = bufio.NewReader(c.Conn)
	if err := c.within(ctx, func() error { return c.logIn(settings.PeerLogin()) }); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *conn) close() { c.socket.Close() }

// within runs an exchange, and cuts it short when ctx ends.
func (c *conn) within(ctx context.Context, exchange func() error) error {
	unhook := context.AfterFunc(ctx, c.close)
	err := exchange()
	if unhooked := unhook(); !unhooked {
		return errNoAnswer
	}
	c.used = time.Now()
	return err
}

func (c *conn) logIn(request []string) error {
	if request == nil {
		return nil
	}
	if _, err := c.Write(replication.Command(request...)); err != nil {
		return err
	}
	_, err := c.line("+")
	if _, refused := errors.AsType[refusal](err); refused {
		return errors.New("it has refused this node's masterauth or, without that, its requirepass") // its own words might repeat them
	}
	return err
}

// A refusal is an error reply.
type refusal string

func (r refusal) Error() string { return string(r) }

// line returns what follows the prefix.
func (c *conn) line(prefix string) (string, error) {
	raw, err := c.replies.ReadSlice('\n')
	if err != nil {
		return "", err
	}
	line := strings.TrimSpace(string(raw))
	if text, isError := strings.CutPrefix(line, "-"); isError {
		return "", refusal(strings.TrimPrefix(text, "ERR "))
	}
	rest, found := strings.CutPrefix(line, prefix)
	if !found {
		return "", fmt.Errorf("it answers %.100q", line)
	}
	return rest, nil
}

func (c *conn) bulk() ([]byte, error) {
	header, err := c.line("$")
	if err != nil {
		return nil, err
	}
	size, err := strconv.Atoi(header)
	if err != nil || size < 0 || size > MaxData {
		return nil, fmt.Errorf("it announces %.20q bytes", header)
	}
	data := make([]byte, size+len("\r\n"))
	_, err = io.ReadFull(c.replies, data)
	return data[:size], err
}

func (c *conn) ask(r ownership.Request) (reply ownership.Reply, err error) {
	about, millis := strconv.FormatInt(r.About, 10), strconv.FormatInt(r.Length.Milliseconds(), 10)
	if _, err := c.Write(replication.Command("CL.PEER", "ASK", r.Run, string(r.Kind), about, millis)); err != nil {
		return reply, err
	}
	if _, err := c.line("*2"); err != nil {
		return reply, err
	}
	number, err := c.bulk()
	if err != nil {
		return reply, err
	}
	if reply.Number, err = strconv.ParseInt(string(number), 10, 64); err != nil {
		return reply, err
	}
	reply.Data, err = c.bulk()
	return reply, err
}
