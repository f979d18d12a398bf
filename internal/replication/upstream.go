package replication

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"time"
)

const readSize = 64 << 10

// An upstream is one connection to the primary.
type upstream struct {
	net.Conn
	link   *link
	reader *bufio.Reader
	close  func() error
}

func (l *link) dial() (*upstream, error) {
	settings := l.node.settings()
	ctx, cancel := context.WithTimeout(l.ctx, seconds(settings.ReplTimeout))
	defer cancel()
	socket, err := l.node.host.Dial(ctx, "tcp", l.primary.Dialable())
	if err != nil {
		return nil, err
	}
	unhook := context.AfterFunc(l.ctx, func() { socket.Close() })
	up := &upstream{Conn: socket, link: l, close: func() error { unhook(); return socket.Close() }}
	up.reader = bufio.NewReaderSize(up, readSize)
	if settings.TLSReplication {
		secure := tls.Client(socket, settings.TLSClientConfig)
		if err := secure.HandshakeContext(ctx); err != nil {
			return nil, errors.Join(err, up.Close())
		}
		up.Conn = secure
	}
	return up, nil
}

// Close does not wait, as TLS would.
func (up *upstream) Close() error { return up.close() }

// Read gives up after repl-timeout.
func (up *upstream) Read(into []byte) (int, error) {
	l := up.link
	if err := up.SetReadDeadline(time.Now().Add(seconds(l.node.settings().ReplTimeout))); err != nil {
		return 0, err
	}
	n, err := up.Conn.Read(into)
	l.node.locked(func() { l.heard = time.Now() })
	if errors.Is(err, io.EOF) {
		err = errors.New("the primary has closed the connection")
	}
	return n, err
}

// line passes over the empty lines with which a busy primary shows that it lives.
func (up *upstream) line() (string, error) {
	for {
		line, err := up.reader.ReadSlice('\n')
		line = bytes.TrimSpace(line)
		if err != nil || len(line) > 0 {
			return string(line), err
		}
	}
}

func (up *upstream) ask(words ...string) (reply string, err error) {
	if _, err := up.Write(Command(words...)); err != nil {
		return "", err
	}
	return up.line()
}

// A refusal is a server's answer, as opposed to a fault of the network.
type refusal string

func (r refusal) Error() string { return string(r) }

// isFromPrimary is true of the answer to a request to take over, from a server that is no replica.
func (r refusal) isFromPrimary() bool {
	return strings.Contains(string(r), "FAILOVER can't be sent to a")
}

// An offer is the primary's answer to PSYNC.
type offer struct {
	snapshot bool
	id       string // may be empty, without a snapshot
	offset   int64  // of the snapshot
}

func (up *upstream) greet() (offer, error) {
	n := up.link.node
	settings := n.settings()
	login := settings.PrimaryLogin()
	if len(up.link.introduction) > 0 {
		login = settings.PeerLogin()
	}
	if err := up.logIn(login); err != nil {
		return offer{}, err
	}
	if err := up.introduce(); err != nil {
		return offer{}, err
	}
	port := settings.Port
	if settings.TLSReplication {
		port = cmp.Or(settings.TLSPort, port)
	}
	facts := [][]string{
		{"REPLCONF", "listening-port", strconv.FormatInt(cmp.Or(settings.AnnouncedPort, port), 10)},
		{"REPLCONF", "capa", "eof", "capa", "psync2"},
	}
	if settings.AnnouncedIP != "" {
		facts = append(facts, []string{"REPLCONF", "ip-address", settings.AnnouncedIP})
	}
	for _, fact := range facts {
		// A refusal that matters comes again for PSYNC.
		if _, err := up.ask(fact...); err != nil {
			return offer{}, err
		}
	}
	id, from := "?", int64(-1)
	n.locked(func() {
		if n.backlog != nil {
			id, from = n.id, n.offset+1
		}
	})
	reply, err := up.askForStream(id, from)
	if err != nil {
		return offer{}, err
	}
	return parseOffer(reply, id != "?")
}

func (up *upstream) askForStream(id string, from int64) (reply string, err error) {
	request := []string{"PSYNC", id, strconv.FormatInt(from, 10)}
	if !up.link.asksToTakeOver() {
		return up.ask(request...)
	}
	if err := up.link.node.commitToAsking(up.link.failover); err != nil {
		return "", err
	}
	reply, err = up.ask(append(request, "FAILOVER")...)
	if err != nil {
		up.link.failover.unanswered = true
	}
	return reply, err
}

func (up *upstream) introduce() error {
	if len(up.link.introduction) == 0 {
		return nil
	}
	reply, err := up.ask(up.link.introduction...)
	if err == nil && reply != "+OK" {
		err = refusal(fmt.Sprintf("the primary does not take this replica: %.200q", reply))
	}
	return err
}

func (up *upstream) logIn(request []string) error {
	if request == nil {
		return nil
	}
	reply, err := up.ask(request...)
	if err == nil && reply != "+OK" {
		// Only the start: a server that does not know AUTH repeats its arguments.
		reply, _, _ = strings.Cut(reply, "'")
		err = refusal(fmt.Sprintf("the primary has refused masterauth: %.200q", reply))
	}
	return err
}

func parseOffer(reply string, canContinue bool) (offer, error) {
	isID := func(word string) bool {
		_, err := hex.DecodeString(word)
		return err == nil && len(word) == idLength
	}
	switch words := strings.Fields(reply); {
	case len(words) == 3 && words[0] == "+FULLRESYNC" && isID(words[1]):
		if offset, err := strconv.ParseUint(words[2], 10, 62); err == nil {
			return offer{snapshot: true, id: words[1], offset: int64(offset)}, nil
		}
	case canContinue && reply == "+CONTINUE":
		return offer{}, nil
	case canContinue && len(words) == 2 && words[0] == "+CONTINUE" && isID(words[1]):
		return offer{id: words[1]}, nil
	}
	return offer{}, refusal(fmt.Sprintf("the primary answers PSYNC with %.200q", reply))
}

// receiveSnapshot copies what follows a size, or lies between two marks.
func (up *upstream) receiveSnapshot(to io.Writer) error {
	header, err := up.line()
	if err != nil {
		return err
	}
	if mark, marked := strings.CutPrefix(header, "$EOF:"); marked && len(mark) == idLength {
		return copyUpTo(to, up.reader, []byte(mark))
	}
	size, err := strconv.ParseUint(strings.TrimPrefix(header, "$"), 10, 62)
	if err != nil {
		return fmt.Errorf("the primary sends %.200q", header)
	}
	_, err = io.CopyN(to, up.reader, int64(size))
	return err
}

func copyUpTo(to io.Writer, from *bufio.Reader, mark []byte) error {
	for {
		if _, err := from.Peek(len(mark)); err != nil {
			return err
		}
		data, _ := from.Peek(from.Buffered())
		before, _, found := bytes.Cut(data, mark)
		if !found {
			before = data[:len(data)-len(mark)+1] // the rest may be the mark's start
		}
		if _, err := to.Write(before); err != nil {
			return err
		}
		_, _ = from.Discard(len(before))
		if found {
			_, err := from.Discard(len(mark))
			return err
		}
	}
}
