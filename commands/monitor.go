package commands

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

type monitorList struct {
	changing sync.Mutex
	list     atomic.Pointer[[]*Session] // nil if empty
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

func monitor(c *call) error {
	if c.inExec {
		return replyError("ERR MONITOR isn't allowed for DENY BLOCKING client")
	}
	c.session.holdPushes()
	if c.engine.monitors.set(c.session, true) {
		return nil // Redis does not answer a second time
	}
	return c.ok()
}

func (c *call) showMonitors(monitors []*Session, cmd *command, args [][]byte) {
	if cmd.flags&admin != 0 {
		return
	}
	source := "lua"
	if !c.inScript() {
		source = c.session.conn.RemoteAddr().String()
	}
	now := time.Unix(0, c.engine.host.Clock.Now())
	line := fmt.Appendf(nil, "+%d.%06d [%d %s]", now.Unix(), now.Nanosecond()/1000, c.tx.DB, source)
	for _, arg := range redacted(cmd, args) {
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

// redacted hides whatever could be a password, even in a malformed request.
func redacted(cmd *command, args [][]byte) [][]byte {
	var hidden func(i int) bool
	switch cmd.name {
	case "auth":
		hidden = func(i int) bool { return i > 0 }
	case "hello":
		hidden = func(i int) bool { return i > 2 || i == 2 && !is(args[i], "auth") }
	case "acl|setuser":
		hidden = func(i int) bool { return i > 1 }
	case "config|set":
		hidden = func(i int) bool {
			name := bytes.ToLower(args[max(i-1, 0)])
			return bytes.Contains(name, []byte("pass")) || bytes.Contains(name, []byte("auth")) || string(name) == "user"
		}
	default:
		return args
	}
	shown := slices.Clone(args)
	for i := range shown {
		if hidden(i) {
			shown[i] = []byte("(redacted)")
		}
	}
	return shown
}
