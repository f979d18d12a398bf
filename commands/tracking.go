package commands

import (
	"slices"
	"strings"

	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/util/words"
)

func trackingCommands() []command {
	const own = noScript | anyTime | keepsCaching
	return []command{
		{Name: "client|tracking", Arity: -3, Flags: own, ACL: aclConnection, Run: clientTracking,
			Syntax:  "<ON | OFF> [REDIRECT client-id] [PREFIX prefix [PREFIX prefix ...]] [BCAST] [OPTIN] [OPTOUT] [NOLOOP]",
			Summary: "Asks to be told when keys that the client may have cached change."},
		{Name: "client|caching", Arity: 3, Flags: own, ACL: aclConnection, Run: clientCaching,
			Syntax: "<YES | NO>", Summary: "Says whether the keys of the next command are tracked."},
		{Name: "client|getredir", Arity: 2, Flags: own, ACL: aclConnection, Run: clientGetRedirect,
			Summary: "Returns the id of the client that gets the invalidations."},
		{Name: "client|trackinginfo", Arity: 2, Flags: own, ACL: aclConnection, Run: clientTrackingInfo,
			Summary: "Describes the connection's tracking."},
	}
}

func clientTracking(c *call) error {
	options, err := parseTrackingOptions(c, c.Args[3:])
	switch s := c.Session; {
	case err != nil:
		return err
	case is(c.Args[2], "off"):
		s.StopTracking()
	case is(c.Args[2], "on"):
		if err := combineTracking(options, s.Tracking()); err != nil {
			return err
		}
		s.StartTracking(options)
	default:
		return errSyntax
	}
	return c.OK()
}

func parseTrackingOptions(c *call, args [][]byte) (options *engine.TrackingOptions, err error) {
	options = new(engine.TrackingOptions)
	for ; len(args) > 0; args = args[1:] {
		switch word := args[0]; {
		case is(word, "bcast"):
			options.Broadcast = true
		case is(word, "optin"):
			options.OptIn = true
		case is(word, "optout"):
			options.OptOut = true
		case is(word, "noloop"):
			options.NoLoop = true
		case is(word, "prefix") && len(args) > 1:
			args = args[1:]
			options.Prefixes = append(options.Prefixes, string(args[0]))
		case is(word, "redirect") && len(args) > 1:
			args = args[1:]
			if options.Redirect != 0 {
				return nil, replyError("ERR A client can only redirect to a single other client")
			}
			if options.Redirect, err = parseInt(args[0]); err != nil {
				return nil, err
			}
			if c.Engine.Session(options.Redirect) == nil {
				return nil, replyError("ERR The client ID you want redirect to does not exist")
			}
		default:
			return nil, errSyntax
		}
	}
	return options, nil
}

// combineTracking checks the options against those in force, which may be nil, and
// adds their prefixes.
func combineTracking(o, old *engine.TrackingOptions) error {
	const switching = " before disabling tracking for this client, and then re-enabling it with a different mode."
	if old == nil {
		old = &engine.TrackingOptions{Broadcast: o.Broadcast}
	}
	switch {
	case !o.Broadcast && len(o.Prefixes) > 0:
		return replyError("ERR PREFIX option requires BCAST mode to be enabled")
	case o.Broadcast != old.Broadcast:
		return replyError("ERR You can't switch BCAST mode on/off" + switching)
	case o.Broadcast && (o.OptIn || o.OptOut):
		return replyError("ERR OPTIN and OPTOUT are not compatible with BCAST")
	case o.OptIn && o.OptOut:
		return replyError("ERR You can't specify both OPTIN mode and OPTOUT mode")
	case o.OptIn && old.OptOut || o.OptOut && old.OptIn:
		return replyError("ERR You can't switch OPTIN/OPTOUT mode" + switching)
	case len(o.Prefixes)+len(old.Prefixes) > maxPrefixes:
		return errorf("ERR A client can track at most %d prefixes", maxPrefixes)
	}
	for i, prefix := range o.Prefixes {
		if err := checkOverlap(prefix, old.Prefixes, "an existing"); err != nil {
			return err
		}
		if err := checkOverlap(prefix, o.Prefixes[i+1:], "another provided"); err != nil {
			return err
		}
	}
	if o.Broadcast && len(o.Prefixes) == 0 {
		o.Prefixes = []string{""}
	}
	o.Prefixes = slices.Compact(slices.Sorted(slices.Values(append(o.Prefixes, old.Prefixes...))))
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
	switch options, answer := c.Session.Tracking(), c.Args[2]; {
	case options == nil:
		return replyError("ERR CLIENT CACHING can be called only when the client is in tracking mode " +
			"with OPTIN or OPTOUT mode enabled")
	case is(answer, "yes") && !options.OptIn:
		return replyError("ERR CLIENT CACHING YES is only valid when tracking is enabled in OPTIN mode.")
	case is(answer, "no") && !options.OptOut:
		return replyError("ERR CLIENT CACHING NO is only valid when tracking is enabled in OPTOUT mode.")
	case !is(answer, "yes") && !is(answer, "no"):
		return errSyntax
	}
	c.Session.SayCaching()
	return c.OK()
}

// redirection is the receiver's id, 0 for the client itself, or -1 if o is nil.
func redirection(o *engine.TrackingOptions) int64 {
	if o == nil {
		return -1
	}
	return o.Redirect
}

func clientGetRedirect(c *call) error { return c.ReplyInt(redirection(c.Session.Tracking())) }

func clientTrackingInfo(c *call) error {
	options, said := c.Session.Tracking(), c.Session.CachingSaid()
	words, prefixes := []string{"off"}, []string(nil)
	if options != nil {
		words, prefixes = wordsIf(
			wordIf{"on", true}, wordIf{"bcast", options.Broadcast},
			wordIf{"optin", options.OptIn}, wordIf{"caching-yes", options.OptIn && said},
			wordIf{"optout", options.OptOut}, wordIf{"caching-no", options.OptOut && said},
			wordIf{"noloop", options.NoLoop}, wordIf{"broken_redirect", options.RedirectBroken.Load()},
		), options.Prefixes
	}
	c.Out.Map(3)
	c.Out.BulkString("flags")
	c.Out.Set(len(words))
	for _, word := range words {
		c.Out.BulkString(word)
	}
	intField(c, "redirect", redirection(options))
	c.Out.BulkString("prefixes")
	return c.ReplyStrings(prefixes)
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
