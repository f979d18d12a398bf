package commands

import (
	"github.com/cellserver/cellserver/internal/acl"
	"github.com/cellserver/cellserver/internal/event"
	"github.com/cellserver/cellserver/keyspace"
)

func stringWriteCommands() []command {
	const stores = write | denyOOM
	return []command{
		{Name: "set", Arity: -3, Flags: stores | brief, ACL: aclString, Run: set,
			Keys:    []keySpec{{First: 1, Step: 1, Use: "RW access update variable_flags", AccessFor: setAccess}},
			Syntax:  "key value [NX | XX | " + comparisonSyntax + "] [GET] [" + expirySyntax + " | KEEPTTL]",
			Summary: "Stores a string, whatever the key held."},
		{Name: "setnx", Arity: 3, Flags: stores | fast, ACL: aclString, Keys: firstKey("OW insert"), Run: msetIfFree,
			Syntax: "key value", Summary: "Stores a string if the key does not exist."},
		{Name: "setex", Arity: 4, Flags: stores, ACL: aclString, Keys: firstKey("OW update"), Run: secondsFromNow.setExpiring,
			Syntax: "key seconds value", Summary: "Stores a string for some seconds."},
		{Name: "psetex", Arity: 4, Flags: stores, ACL: aclString, Keys: firstKey("OW update"), Run: millisFromNow.setExpiring,
			Syntax: "key milliseconds value", Summary: "Stores a string for some milliseconds."},
		{Name: "getset", Arity: 3, Flags: stores | fast, ACL: aclString, Keys: firstKey("RW access update"), Run: getSet,
			Syntax: "key value", Summary: "Stores a string and returns the one before it."},
		{Name: "mset", Arity: -3, Flags: stores, ACL: aclString, Keys: []keySpec{keysFrom(1, 2, "OW update")}, Run: mset,
			Syntax: "key value [key value ...]", Summary: "Stores several strings at once."},
		{Name: "msetnx", Arity: -3, Flags: stores, ACL: aclString, Keys: []keySpec{keysFrom(1, 2, "OW insert")}, Run: msetIfFree,
			Syntax: "key value [key value ...]", Summary: "Stores several strings if none of the keys exists."},
		{Name: "msetex", Arity: -4, Flags: stores, ACL: aclString, Run: msetExpiring,
			Keys:    []keySpec{{First: 1, Step: 2, Counted: true, Use: "OW update"}},
			Syntax:  "numkeys key value [key value ...] [NX | XX] [" + expirySyntax + " | KEEPTTL]",
			Summary: "Stores several strings with one expiry, or none of them."},
	}
}

const expirySyntax = "EX seconds | PX milliseconds | EXAT unix-time-seconds | PXAT unix-time-milliseconds"

// An expiryOption is a time, or the one word that a command takes in its place.
type expiryOption struct {
	timed, flagged bool
	unit           timeUnit
	amount         []byte
}

// parse reads the option that starts args, and returns how many it used: none if
// it is another option, or conflicts with an earlier one. An option may repeat.
func (o *expiryOption) parse(args [][]byte, flag string) (used int) {
	var unit timeUnit
	switch word := args[0]; {
	case is(word, "ex"):
		unit = secondsFromNow
	case is(word, "px"):
		unit = millisFromNow
	case is(word, "exat"):
		unit = unixSeconds
	case is(word, "pxat"):
		unit = unixMillis
	case is(word, flag) && !o.timed:
		o.flagged = true
		return 1
	default:
		return 0
	}
	if len(args) < 2 || o.flagged || o.timed && o.unit != unit {
		return 0
	}
	o.timed, o.unit, o.amount = true, unit, args[1]
	return 2
}

// resolveExpiry returns the option's time, which must be positive, or NoExpiry if it has none.
func resolveExpiry(c *call, o expiryOption) (int64, error) {
	if !o.timed {
		return keyspace.NoExpiry, nil
	}
	n, err := parseInt(o.amount)
	switch {
	case err != nil:
		return 0, err
	case n <= 0:
		return 0, errInvalidExpiry(c)
	}
	return expiryAt(c, n, o.unit)
}

type setOptions struct {
	ifMissing, ifExists, returnOld bool
	comparison                     comparison
	expiry                         expiryOption // flagged by KEEPTTL
}

func (o *setOptions) parse(args [][]byte) error {
	for len(args) > 0 {
		used := o.expiry.parse(args, "keepttl")
		if used == 0 {
			used = o.parseCondition(args)
		}
		if used == 0 {
			return errSyntax
		}
		args = args[used:]
	}
	return nil
}

// parseCondition is like expiryOption.parse. Redis refuses a comparison after NX
// or XX, but not before them.
func (o *setOptions) parseCondition(args [][]byte) (used int) {
	switch word := args[0]; {
	case is(word, "get"):
		o.returnOld = true
	case is(word, "nx") && !o.ifExists:
		o.ifMissing = true
	case is(word, "xx") && !o.ifMissing:
		o.ifExists = true
	default:
		kind := parseComparisonKind(word)
		conflicts := o.ifMissing || o.ifExists || o.comparison.kind != noComparison && o.comparison.kind != kind
		if kind == noComparison || conflicts || len(args) < 2 {
			return 0
		}
		o.comparison = comparison{kind, args[1]}
		return 2
	}
	return 1
}

func (o *setOptions) needsOldValue() bool {
	return o.ifMissing || o.ifExists || o.returnOld || o.expiry.flagged || o.comparison.kind != noComparison
}

func (o *setOptions) allow(old keyspace.Value) (bool, error) {
	switch {
	case o.returnOld && old.Object != nil:
		return false, errWrongType
	case o.ifMissing && old.Exists, o.ifExists && !old.Exists:
		return false, nil
	}
	return o.comparison.holds(old)
}

func setAccess(args [][]byte) acl.Access {
	if hasWord(args[3:], "get") {
		return acl.Read | acl.Write
	}
	return acl.Write
}

func set(c *call) error {
	var options setOptions
	if err := options.parse(c.Args[3:]); err != nil {
		return err
	}
	expiry, err := resolveExpiry(c, options.expiry)
	if err != nil {
		return err
	}
	key, allowed := c.Key(1), true
	if options.returnOld {
		c.AnnounceIfMissing(key)
	}
	var old keyspace.Value
	if options.needsOldValue() {
		old = c.Tx.Get(key)
		if allowed, err = options.allow(old); err != nil {
			return err
		}
	}
	switch {
	case options.returnOld:
		replyString(c, old)
	case allowed:
		c.Out.Status("OK")
	default:
		c.Out.Null()
	}
	switch {
	case !allowed:
	case options.expiry.flagged:
		storeString(c, key, c.Args[2], old.Expiry)
	default:
		setString(c, key, c.Args[2], expiry)
	}
	return nil
}

// setString stores a string with the expiry that the request has asked for, if any.
func setString(c *call, key keyspace.Key, text []byte, expiry int64) {
	switch {
	case expiry == keyspace.NoExpiry:
		storeString(c, key, text, expiry)
	case c.Tx.HasPassed(expiry):
		deleteKey(c, key)
	default:
		storeString(c, key, text, expiry)
		c.Tx.Notify(event.Generic, "expire", key)
	}
}

func (u timeUnit) setExpiring(c *call) error {
	expiry, err := resolveExpiry(c, expiryOption{timed: true, unit: u, amount: c.Args[2]})
	if err != nil {
		return err
	}
	setString(c, c.Key(1), c.Args[3], expiry)
	return c.OK()
}

func getSet(c *call) error {
	c.AnnounceIfMissing(c.Key(1))
	if err := get(c); err != nil {
		return err
	}
	storePairs(c)
	return nil
}

func mset(c *call) error {
	if len(c.Args)%2 == 0 {
		return errArity(c)
	}
	storePairs(c)
	return c.OK()
}

func msetIfFree(c *call) error {
	if len(c.Args)%2 == 0 {
		return errArity(c)
	}
	for i := 1; i < len(c.Args); i += 2 {
		if c.Tx.Get(c.Key(i)).Exists {
			return c.ReplyFlag(false)
		}
	}
	storePairs(c)
	return c.ReplyFlag(true)
}

// storePairs takes the arguments as keys and their new strings.
func storePairs(c *call) {
	for i := 1; i < len(c.Args); i += 2 {
		setString(c, c.Key(i), c.Args[i+1], keyspace.NoExpiry)
	}
}
