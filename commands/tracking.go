package commands

import (
	"slices"
	"strings"
	"sync/atomic"

	"github.com/cellserver/cellserver/internal/util/words"
)

func trackingCommands() []command {
	const own = noScript | anyTime
	return []command{
		{name: "client|tracking", arity: -3, flags: own, acl: aclConnection, run: clientTracking,
			syntax:  "<ON | OFF> [REDIRECT client-id] [PREFIX prefix [PREFIX prefix ...]] [BCAST] [OPTIN] [OPTOUT] [NOLOOP]",
			summary: "Asks to be told when keys that the client may have cached change."},
		{name: "client|caching", arity: 3, flags: own, acl: aclConnection, run: clientCaching,
			syntax: "<YES | NO>", summary: "Says whether the keys of the next command are tracked."},
		{name: "client|getredir", arity: 2, flags: own, acl: aclConnection, run: clientGetRedirect,
			summary: "Returns the id of the client that gets the invalidations."},
		{name: "client|trackinginfo", arity: 2, flags: own, acl: aclConnection, run: clientTrackingInfo,
			summary: "Describes the connection's tracking."},
	}
}

// trackingOptions are those of CLIENT TRACKING ON. They are replaced, not changed.
type trackingOptions struct {
	broadcast, optIn, optOut, noLoop bool

	redirect       int64
	redirectBroken atomic.Bool
	prefixes       []string // sorted
}

// trackRead remembers the keys of a command that has just read them.
func (c *call) trackRead() {
	s := c.session
	options := s.tracking
	// What a read-only script reads is remembered command by command.
	if c.cmd.flags&(readOnly|noScript) != readOnly || options.broadcast ||
		options.optIn && !s.cachingSaid || options.optOut && s.cachingSaid {
		return
	}
	c.cmd.keyIndexes(c.args, func(i int) { c.engine.tracking.remember(s, c.args[i], c.settings().MaxTrackedKeys) })
}

// endCaching ends the reach of CLIENT CACHING, which is one command or transaction.
func (s *Session) endCaching() {
	if s.multi == nil && (s.lastCommand == nil || !strings.HasPrefix(s.lastCommand.name, "client|")) {
		s.cachingSaid = false
	}
}

func clientTracking(c *call) error {
	options, err := c.parseTrackingOptions(c.args[3:])
	switch s := c.session; {
	case err != nil:
		return err
	case is(c.args[2], "off"):
		s.stopTracking()
	case is(c.args[2], "on"):
		if err := options.combineWith(s.tracking); err != nil {
			return err
		}
		s.holdPushes()
		if receiver := c.engine.sessions.find(options.redirect); receiver != nil {
			receiver.mail.inUse.Store(true)
		}
		c.engine.tracking.start(s, options)
	default:
		return errSyntax
	}
	return c.ok()
}

func (s *Session) stopTracking() {
	s.engine.tracking.stop(s)
	s.cachingSaid = false
}

func (c *call) parseTrackingOptions(args [][]byte) (options *trackingOptions, err error) {
	options = new(trackingOptions)
	for ; len(args) > 0; args = args[1:] {
		switch word := args[0]; {
		case is(word, "bcast"):
			options.broadcast = true
		case is(word, "optin"):
			options.optIn = true
		case is(word, "optout"):
			options.optOut = true
		case is(word, "noloop"):
			options.noLoop = true
		case is(word, "prefix") && len(args) > 1:
			args = args[1:]
			options.prefixes = append(options.prefixes, string(args[0]))
		case is(word, "redirect") && len(args) > 1:
			args = args[1:]
			if options.redirect != 0 {
				return nil, replyError("ERR A client can only redirect to a single other client")
			}
			if options.redirect, err = parseInt(args[0]); err != nil {
				return nil, err
			}
			if c.engine.sessions.find(options.redirect) == nil {
				return nil, replyError("ERR The client ID you want redirect to does not exist")
			}
		default:
			return nil, errSyntax
		}
	}
	return options, nil
}

// combineWith checks the options against those in force, which may be nil, and
// adds their prefixes.
func (o *trackingOptions) combineWith(old *trackingOptions) error {
	const switching = " before disabling tracking for this client, and then re-enabling it with a different mode."
	if old == nil {
		old = &trackingOptions{broadcast: o.broadcast}
	}
	switch {
	case !o.broadcast && len(o.prefixes) > 0:
		return replyError("ERR PREFIX option requires BCAST mode to be enabled")
	case o.broadcast != old.broadcast:
		return replyError("ERR You can't switch BCAST mode on/off" + switching)
	case o.broadcast && (o.optIn || o.optOut):
		return replyError("ERR OPTIN and OPTOUT are not compatible with BCAST")
	case o.optIn && o.optOut:
		return replyError("ERR You can't specify both OPTIN mode and OPTOUT mode")
	case o.optIn && old.optOut || o.optOut && old.optIn:
		return replyError("ERR You can't switch OPTIN/OPTOUT mode" + switching)
	case len(o.prefixes)+len(old.prefixes) > maxPrefixes:
		return errorf("ERR A client can track at most %d prefixes", maxPrefixes)
	}
	for i, prefix := range o.prefixes {
		if err := checkOverlap(prefix, old.prefixes, "an existing"); err != nil {
			return err
		}
		if err := checkOverlap(prefix, o.prefixes[i+1:], "another provided"); err != nil {
			return err
		}
	}
	if o.broadcast && len(o.prefixes) == 0 {
		o.prefixes = []string{""}
	}
	o.prefixes = slices.Compact(slices.Sorted(slices.Values(append(o.prefixes, old.prefixes...))))
	return nil
}

// maxPrefixes bounds the check for overlaps, which compares every pair.
const maxPrefixes = 4096

func checkOverlap(prefix string, others []string, which string) error {
	for _, other := range others {
		if strings.HasPrefix(prefix, other) || strings.HasPrefix(other, prefix) {
			return errorf("ERR Prefix '%s' overlaps with %s prefix '%s'. Prefixes for a single client must not overlap.",
				words.Quote([]byte(prefix)), which, words.Quote([]byte(other)))
		}
	}
	return nil
}

func clientCaching(c *call) error {
	switch options, answer := c.session.tracking, c.args[2]; {
	case options == nil:
		return replyError("ERR CLIENT CACHING can be called only when the client is in tracking mode " +
			"with OPTIN or OPTOUT mode enabled")
	case is(answer, "yes") && !options.optIn:
		return replyError("ERR CLIENT CACHING YES is only valid when tracking is enabled in OPTIN mode.")
	case is(answer, "no") && !options.optOut:
		return replyError("ERR CLIENT CACHING NO is only valid when tracking is enabled in OPTOUT mode.")
	case !is(answer, "yes") && !is(answer, "no"):
		return errSyntax
	}
	c.session.cachingSaid = true
	return c.ok()
}

// redirection is the receiver's id, 0 for the client itself, or -1 if o is nil.
func (o *trackingOptions) redirection() int64 {
	if o == nil {
		return -1
	}
	return o.redirect
}

func clientGetRedirect(c *call) error { return c.replyInt(c.session.tracking.redirection()) }

func clientTrackingInfo(c *call) error {
	options, said := c.session.tracking, c.session.cachingSaid
	words, prefixes := []string{"off"}, []string(nil)
	if options != nil {
		words, prefixes = wordsIf(
			wordIf{"on", true}, wordIf{"bcast", options.broadcast},
			wordIf{"optin", options.optIn}, wordIf{"caching-yes", options.optIn && said},
			wordIf{"optout", options.optOut}, wordIf{"caching-no", options.optOut && said},
			wordIf{"noloop", options.noLoop}, wordIf{"broken_redirect", options.redirectBroken.Load()},
		), options.prefixes
	}
	c.out.Map(3)
	c.out.BulkString("flags")
	c.out.Set(len(words))
	for _, word := range words {
		c.out.BulkString(word)
	}
	c.intField("redirect", options.redirection())
	c.out.BulkString("prefixes")
	return c.replyStrings(prefixes)
}

type wordIf struct {
	word    string
	applies bool
}

func wordsIf(candidates ...wordIf) (words []string) {
	for _, candidate := range candidates {
		if candidate.applies {
			words = append(words, candidate.word)
		}
	}
	return words
}
