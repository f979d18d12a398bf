package commands

import (
	"slices"

	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/internal/util/words"
)

type sessionFilter func(*Session) bool

func clientKill(c *call) error {
	if len(c.args) == 3 {
		if c.killSessions([]sessionFilter{hasAddress(c.args[2])}) == 0 {
			return replyError("ERR No such client")
		}
		return c.ok()
	}
	var filters []sessionFilter
	skipMe := true
	for options := c.args[2:]; len(options) > 0; options = options[2:] {
		if len(options) == 1 {
			return errSyntax
		}
		if is(options[0], "skipme") && (is(options[1], "yes") || is(options[1], "no")) {
			skipMe = is(options[1], "yes")
			continue
		}
		filter, err := c.parseSessionFilter(options[0], options[1])
		if err != nil {
			return err
		}
		filters = append(filters, filter)
	}
	if skipMe {
		filters = append(filters, func(s *Session) bool { return s != c.session })
	}
	return c.replyInt(c.killSessions(filters))
}

func hasAddress(address []byte) sessionFilter {
	return func(s *Session) bool { return s.conn.RemoteAddr().String() == string(address) }
}

func (c *call) parseSessionFilter(name, value []byte) (sessionFilter, error) {
	n, isNumber := number.ParseInt(value)
	switch {
	case is(name, "id"):
		if !isNumber || n < 1 {
			return nil, replyError("ERR client-id should be greater than 0")
		}
		return func(s *Session) bool { return s.id == n }, nil
	case is(name, "maxage"):
		if !isNumber {
			return nil, replyError("ERR maxage is not an integer or out of range")
		}
		if n < 1 {
			return nil, replyError("ERR maxage should be greater than 0")
		}
		return func(s *Session) bool { return c.secondsSince(s.created) >= n }, nil
	case is(name, "type"):
		kind, err := parseClientType(value)
		return func(s *Session) bool { return s.kind() == kind }, err
	case is(name, "user"):
		if c.settings().User(string(value)) == nil {
			return nil, errorf("ERR No such user '%s'", words.Quote(value))
		}
		return func(s *Session) bool { return s.userName() == string(value) }, nil
	case is(name, "addr"):
		return hasAddress(value), nil
	case is(name, "laddr"):
		return func(s *Session) bool { return s.conn.LocalAddr().String() == string(value) }, nil
	}
	return nil, errSyntax
}

// killSessions ends the sessions that pass every filter, and counts them.
func (c *call) killSessions(filters []sessionFilter) (killed int64) {
	for _, s := range c.engine.sessions.all() {
		if slices.ContainsFunc(filters, func(passes sessionFilter) bool { return !passes(s) }) {
			continue
		}
		killed++
		if s == c.session {
			s.closing = true // it still gets this reply
		} else {
			s.kill()
		}
	}
	return killed
}
