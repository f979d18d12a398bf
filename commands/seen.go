package commands

import (
	"errors"
	"math/rand/v2"
	"time"

	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/internal/seen"
	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/internal/value"
	"github.com/cellserver/cellserver/keyspace"
)

func seenCommands() []command {
	const repeats = write | denyOOM | module
	changes := firstKey("RW access update")
	return []command{
		{Name: "cl.seen", Arity: -6, Flags: write | module | brief, FlagsFor: readsIf(peeksAtSeen), Keys: changes, Run: seenItems,
			Syntax:  "key window_ms error_rate [PEEK] ITEMS item [item ...]",
			Summary: "Tells for each item whether it was seen within the window, and records it."},
		{Name: "cl.seenat", Arity: 7, Flags: repeats, ACL: aclDangerous, Keys: changes, Run: seenAt,
			Syntax:  "key unix_ns window_ms error_rate seed hashes",
			Summary: "Repeats a CL.SEEN, for the log and the replicas."},
		{Name: "cl.seenload", Arity: 4, Flags: repeats, ACL: aclDangerous, Keys: changes, Run: seenLoad,
			Syntax:  "key first_block part",
			Summary: "Loads a part of a large key of CL.SEEN, for a move between nodes."},
	}
}

const (
	maxSeenItems = 100_000

	errSeenSyntax replyError = "ERR syntax error: expected [PEEK] ITEMS item [item ...] after the error rate"
	errSeenItems  replyError = "ERR CL.SEEN takes at most 100000 items"
)

// peeksAtSeen takes the arguments from the key on.
func peeksAtSeen(args [][]byte) bool { return is(args[3], "peek") }

// itemsOfSeen returns nil if a whole request of CL.SEEN has none.
func itemsOfSeen(request [][]byte) [][]byte {
	rest := request[4:]
	if peeksAtSeen(request[1:]) {
		rest = rest[1:]
	}
	if !is(rest[0], "items") {
		return nil
	}
	return rest[1:]
}

// A sighting is a call on a key of CL.SEEN. Its hashes are passed beside it, so that a few can stay on the stack.
type sighting struct {
	key    keyspace.Key
	filter value.Seen
	// exists and expiry are the key's, before the call.
	exists bool
	expiry int64

	at    int64
	terms seen.Terms
	// spelt is the terms as the request has them.
	spelt [][]byte
}

// open finds the key. If it is missing, the filter is nil.
func (s *sighting) open(c *call, spelt [][]byte) (err error) {
	if s.terms, err = c.Seen.ParseTerms(spelt[0], spelt[1]); err != nil {
		return errorf("ERR %v", err)
	}
	s.key, s.spelt = c.Key(1), spelt
	v := c.Tx.Get(s.key)
	s.filter, s.exists = v.Object.(value.Seen)
	s.expiry = v.Expiry
	if v.Exists && !s.exists {
		return errWrongType
	}
	return nil
}

func seenItems(c *call) error {
	items := itemsOfSeen(c.Args)
	switch {
	case len(items) == 0:
		return errSeenSyntax
	case len(items) > maxSeenItems:
		return errSeenItems
	}
	s := sighting{at: c.Tx.Now()}
	if err := s.open(c, c.Args[2:4]); err != nil {
		return err
	}
	if !s.exists {
		s.filter.Filter = seen.New(rand.Uint32(), s.terms)
	}
	prefetchSeen(c, s.filter)
	var room [4 * seen.HashSize]byte
	hashes := seen.Hashes(room[:0]).AppendAll(s.filter.Seed(), items)
	seenBefore := 0
	answer := func(wasSeen bool) {
		c.Out.Int(oneIf(wasSeen))
		seenBefore += int(oneIf(wasSeen))
	}
	if peeksAtSeen(c.Args[1:]) {
		c.Out.Array(len(items))
		s.filter.Peek(s.at, s.terms.Window, hashes, answer)
		return nil
	}
	if err := s.findRoom(c, hashes); err != nil {
		countSeenRefusal(c, err)
		return err
	}
	c.Out.Array(len(items))
	s.record(c, hashes, answer)
	c.CountSeen(engine.SeenItems, seenBefore)
	c.CountSeen(engine.NewItems, len(items)-seenBefore)
	return nil
}

func countSeenRefusal(c *call, refusal error) {
	if errors.Is(refusal, engine.ErrOOM) {
		c.CountSeen(engine.FailedForMemory, 1)
	} else {
		c.CountSeen(engine.FailedForSize, 1)
	}
}

// findRoom refuses a call that would add to a full memory or pass the size limit. Such a call
// still ages the key, since nothing else would bring the room back.
func (s *sighting) findRoom(c *call, hashes seen.Hashes) error {
	fits := func(items int) bool { return s.filter.MemoryWith(items, s.terms) <= maxFilterSize(c) }
	if !c.MemoryFull && fits(hashes.Len()) {
		return nil
	}
	if s.exists && s.filter.IsDue(s.at) {
		s.age(c)
	}
	switch added := s.filter.CountNew(s.at, s.terms, hashes); {
	case added == 0:
		return nil
	case c.MemoryFull:
		return engine.ErrOOM
	case !fits(added):
		return errFilterTooLarge
	}
	return nil
}

func (s *sighting) age(c *call) {
	c.Tx.Edit(s.key, func() bool {
		s.filter.Age(s.at, 0)
		return true
	})
	s.emit(c, nil)
}

func (s *sighting) record(c *call, hashes seen.Hashes, answer func(seen bool)) {
	change := func() bool {
		s.filter.Record(s.at, s.terms, hashes, answer)
		return true
	}
	if s.exists {
		c.Tx.Edit(s.key, change)
	} else {
		change()
	}
	// The key must outlive the millisecond of the deadline.
	if expiry := time.Duration(s.filter.Deadline()).Milliseconds() + 1; expiry != s.expiry {
		c.Tx.SetObject(s.key, s.filter, expiry)
	}
	s.emit(c, hashes)
}

func describeSeen(c *call, filter value.Seen) {
	now, terms := c.Tx.Now(), filter.Terms()
	c.Out.Map(6)
	textField(c, "kind", "SEEN")
	intField(c, "window_ms", terms.Window.Milliseconds())
	textField(c, "error_rate", string(number.AppendFloat(nil, terms.ErrorRate)))
	intField(c, "items", int64(filter.Items(now)))
	intField(c, "bytes", filter.Memory())
	intField(c, "reset_after_ms", limit.WholeMillis(filter.ResetAfter(now)))
}
