package gateway

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
)

// A shortcut answers a connection's checks with net/http's parser, but without its server, whose goroutine, context
// and copy of the headers for each request cost more than a decision. Whatever is at all unusual is left to that server, and so
// is a check that may wait, since only that server notices a client who leaves meanwhile.
type shortcut struct {
	conn   *httpConn
	peer   string
	head   bytes.Reader
	parser *bufio.Reader // of head
	reply  bufferedReply
}

var errUnusual = errors.New("not a plain check")

// takeShortcut returns the connection at its first request that is no plain check, with that unread. It closes one that has ended.
func (g *Gateway) takeShortcut(ctx context.Context, conn net.Conn) (rest net.Conn) {
	s := &shortcut{conn: newHTTPConn(conn), peer: conn.RemoteAddr().String(), parser: bufio.NewReader(nil), reply: bufferedReply{header: http.Header{}}}
	defer context.AfterFunc(ctx, func() { _ = conn.SetReadDeadline(time.Now()) })() // an answer may still go out
	defer func() {
		if cause := recover(); cause != nil {
			g.logPanic(&g.check, cause)
		}
		if rest == nil {
			s.conn.Close()
		}
	}()
	for {
		r, err := s.nextCheck(g.mayWait)
		if errors.Is(err, errUnusual) {
			return s.conn
		}
		if err != nil {
			return nil
		}
		s.conn.enter(http.StateActive)
		g.routeHTTP(&s.reply, r)
		if _, err := conn.Write(s.reply.take(r.Method)); err != nil {
			return nil
		}
		s.conn.enter(http.StateIdle)
	}
}

func (s *shortcut) nextCheck(mayWait func(*http.Request) bool) (*http.Request, error) {
	head, err := s.peekHead()
	if err != nil {
		return nil, err
	}
	s.head.Reset(head)
	s.parser.Reset(&s.head)
	r, err := http.ReadRequest(s.parser)
	if err != nil || s.parser.Buffered() > 0 || !isPlainCheck(r) || mayWait(r) {
		return nil, errUnusual
	}
	r.RemoteAddr = s.peer
	_, err = s.conn.input.Discard(len(head))
	return r, err
}

// peekHead waits for the rest of a request only if it looks like a check, and fits the buffer.
func (s *shortcut) peekHead() ([]byte, error) {
	const end = "\n\r\n"
	for input, wanted := s.conn.input, 1; ; wanted = input.Buffered() + 1 {
		if _, err := input.Peek(wanted); err != nil {
			return nil, err
		}
		held, _ := input.Peek(input.Buffered())
		if at := bytes.Index(held, []byte(end)); at >= 0 {
			return held[:at+len(end)], nil
		}
		if len(held) == input.Size() || !bytes.Contains(held, []byte(" "+checkPath)) || bytes.Contains(held, []byte("\n\n")) {
			return nil, errUnusual
		}
	}
}

// isPlainCheck includes what the server tests after the parser.
func isPlainCheck(r *http.Request) bool {
	for name, values := range r.Header {
		mayClose := name == "Connection" && (len(values) > 1 || !strings.EqualFold(values[0], "keep-alive"))
		if mayClose || name == "Expect" || !httpguts.ValidHeaderFieldName(name) {
			return false
		}
	}
	hasHost := r.Host != "" && httpguts.ValidHostHeader(r.Host)
	isBare := r.ContentLength == 0 && r.Method != http.MethodPost // after which the server takes a stray line end
	return hasHost && isBare && r.Proto == "HTTP/1.1" && strings.HasPrefix(r.RequestURI, checkPath)
}

// A bufferedReply is an http.ResponseWriter for one short reply after another.
type bufferedReply struct {
	status int
	header http.Header
	body   []byte

	wire    bytes.Buffer
	date    string
	datedAt int64 // seconds since 1970
}

func (b *bufferedReply) Header() http.Header { return b.header }

func (b *bufferedReply) WriteHeader(status int) { b.status = status }

func (b *bufferedReply) Write(text []byte) (int, error) {
	b.body = append(b.body, text...)
	return len(text), nil
}

// take empties the reply. Its bytes last until the next call.
func (b *bufferedReply) take(method string) []byte {
	if now := time.Now(); now.Unix() != b.datedAt {
		b.date, b.datedAt = "Date: "+now.UTC().Format(http.TimeFormat)+"\r\n", now.Unix()
	}
	w := &b.wire
	w.Reset()
	if b.status == 0 {
		w.WriteString("HTTP/1.1 200 OK\r\n")
	} else {
		w.WriteString("HTTP/1.1 " + strconv.Itoa(b.status) + " " + http.StatusText(b.status) + "\r\n")
	}
	_ = b.header.Write(w) // a buffer never fails
	w.WriteString(b.date)
	w.WriteString("Content-Length: " + strconv.Itoa(len(b.body)) + "\r\n\r\n")
	if method != http.MethodHead {
		w.Write(b.body)
	}
	clear(b.header)
	b.status, b.body = 0, b.body[:0]
	return w.Bytes()
}
