package commands

import (
	"io"
	"net"

	"github.com/cellserver/cellserver/internal/engine"
)

// A Conn is a session's connection.
type Conn interface {
	// Send passes replies on without waiting for the client to read them.
	// It does not keep the slice.
	Send(replies []byte)
	// Queue is Send for any goroutine. It leaves the writing to another.
	Queue(pushes []byte)
	// Unsent is the number of bytes that are queued and the client has not taken.
	Unsent() int
	// Abort ends the connection soon, from any goroutine, without waiting.
	Abort()
	// Wake, from any goroutine, has Serve called soon even if no input arrives.
	Wake()
	// TakeOutput waits for what is unsent, and returns the socket. Send and Queue do nothing from then on.
	TakeOutput() io.Writer
	LocalAddr() net.Addr
	RemoteAddr() net.Addr
}

// A Session is the state of one client. One goroutine calls its methods.
type Session engine.Session

func (s *Session) inner() *engine.Session { return (*engine.Session)(s) }

// NewSession registers a client. Call Close when its connection ends.
func (e *Engine) NewSession(conn Conn) *Session { return (*Session)(e.inner().NewSession(conn)) }

// Serve runs the complete requests in input, sends their replies, and returns
// how many bytes they took. Pass the rest again when more has arrived. Once open
// is false, close the connection after the replies have gone out.
func (s *Session) Serve(input []byte) (consumed int, open bool) { return s.inner().Serve(input) }

// TurnedAway reports whether protected mode refuses a new session, which it has
// then told so. Close the connection without serving it.
func (s *Session) TurnedAway() bool { return s.inner().TurnedAway() }

// Touch notes, from any goroutine, that bytes have moved on the connection.
func (s *Session) Touch() { s.inner().Touch() }

// Close releases what the session holds.
func (s *Session) Close() { s.inner().Close() }
