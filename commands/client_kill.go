package commands

import (
	"slices"

	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/internal/util/words"
)

type sessionFilter func(*engine.Session) bool

func clientKill(c *call) error {
	if len(c.Args) == 3 {
		killed := killSessions(c, []sessionFilter{hasAddress(c.Args[2])})
		if killed == 0 {
			return replyError("ERR No such client")
		}
		return c.OK()
	}
	var filters []sessionFilter
	skipMe := true
	for options := c.Args[2:]; len(options) > 0; options = options[2:] {
		if len(options) == 1 {
			return errSyntax
		}
		if is(options[0], "skipme") && (is(options[1], "yes") || is(options[1], "no")) {
			skipMe = is(options[1], "yes")
			continue
		}
		filter, err := parseSessionFilter(c, options[0], options[1])
		if err != nil {
			return err
		}
		filters = append(filters, filter)
	}
	if skipMe {
		filters = append(filters, func(s *engine.Session) bool { return s != c.Session })
	}
	return c.ReplyInt(killSessions(c, filters))
}

func hasAddress(address []byte) sessionFilter {
	return func(s *engine.Session) bool { return s.Conn().RemoteAddr().String() == string(address) }
}

func parseSessionFilter(c *call, name, value []byte) (sessionFilter, error) {
	n, isNumber := number.ParseInt(value)
	switch {
	case is(name, "id"):
		if !isNumber || n < 1 {
			return nil, replyError("ERR client-id should be greater than 0")
		}
		return func(s *engine.Session) bool { return s.ID() == n }, nil
	case is(name, "maxage"):
		if !isNumber {
			return nil, replyError("ERR maxage is not an integer or out of range")
		}
		if n < 1 {
			return nil, replyError("ERR maxage should be greater than 0")
		}
		return func(s *engine.Session) bool { return secondsSince(c, s.Created()) >= n }, nil
	case is(name, "type"):
		kind, err := parseClientType(value)
		return func(s *engine.Session) bool { return s.Profile().Kind() == kind }, err
	case is(name, "user"):
		if c.Settings().User(string(value)) == nil {
			return nil, errorf("ERR No such user '%s'", words.Quote(value))
		}
		return func(s *engine.Session) bool { return s.UserName() == string(value) }, nil
	case is(name, "addr"):
		return hasAddress(value), nil
	case is(name, "laddr"):
		return func(s *engine.Session) bool { return s.Conn().LocalAddr().String() == string(value) }, nil
	}
	return nil, errSyntax
}

// killSessions ends the sessions that pass every filter, and counts them.
func killSessions(c *call, filters []sessionFilter) (killed int64) {
	for _, s := range c.Engine.Sessions() {
		if slices.ContainsFunc(filters, func(passes sessionFilter) bool { return !passes(s) }) {
			continue
		}
		killed++
		c.Kill(s)
	}
	return killed
}
