package engine

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cellserver/cellserver/internal/util/lockorder"
)

type monitorList struct {
	changing lockorder.Mutex[lockorder.Leaf] // guards the replacing of list
	list     atomic.Pointer[[]*Session]      // nil if empty
}

// set adds or removes a monitor, and reports whether it was one.
func (l *monitorList) set(s *Session, on bool) (was bool) {
	s.mail.update(func(m *mailbox) { m.monitoring = on })
	l.changing.Lock()
	defer l.changing.Unlock()
	var next []*Session
	if old := l.list.Load(); old != nil {
		was = slices.Contains(*old, s)
		next = slices.DeleteFunc(slices.Clone(*old), func(other *Session) bool { return other == s })
	}
	if on {
		next = append(next, s)
	}
	if len(next) == 0 {
		l.list.Store(nil)
	} else {
		l.list.Store(&next)
	}
	return was
}

// Monitor shows the client every command from now on, and reports whether it saw them before.
func (s *Session) Monitor() (already bool) {
	s.holdPushes()
	return s.engine.monitors.set(s, true)
}

func (c *Call) showMonitors(monitors []*Session) {
	if c.flags&Admin != 0 {
		return
	}
	client := "lua"
	if c.source != fromScript {
		client = c.Session.conn.RemoteAddr().String()
	}
	now := time.Unix(0, c.Engine.host.Clock.Now())
	line := fmt.Appendf(nil, "+%d.%06d [%d %s]", now.Unix(), now.Nanosecond()/1000, c.Tx.DB, client)
	for _, arg := range c.redacted() {
		line = appendEscaped(append(line, ' '), arg)
	}
	line = append(line, "\r\n"...)
	for _, s := range monitors {
		s.push(func(m *mailbox) { m.held.Buf = append(m.held.Buf, line...) })
	}
}

func appendEscaped(line, arg []byte) []byte {
	const special, letters = "\\\"\n\r\t\a\b", `\"nrtab`
	line = append(line, '"')
	for _, b := range arg {
		switch i := strings.IndexByte(special, b); {
		case i >= 0:
			line = append(line, '\\', letters[i])
		case b < ' ' || b > '~':
			line = fmt.Appendf(line, `\x%02x`, b)
		default:
			line = append(line, b)
		}
	}
	return append(line, '"')
}

// redacted returns the arguments without any that could be a password.
func (r *Request) redacted() [][]byte {
	if r.Cmd.Secret == nil {
		return r.Args
	}
	shown := slices.Clone(r.Args)
	for i := range shown {
		if r.Cmd.Secret(r.Args, i) {
			shown[i] = []byte("(redacted)")
		}
	}
	return shown
}
