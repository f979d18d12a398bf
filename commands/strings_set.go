package commands

import "github.com/cellserver/cellserver/keyspace"

func stringWriteCommands() []command {
	const stores = write | denyOOM
	return []command{
		{name: "set", arity: -3, flags: stores | brief, acl: aclString, keys: firstKey("RW access update variable_flags"), run: set,
			syntax:  "key value [NX | XX | " + comparisonSyntax + "] [GET] [" + expirySyntax + " | KEEPTTL]",
			summary: "Stores a string, whatever the key held."},
		{name: "setnx", arity: 3, flags: stores | fast, acl: aclString, keys: firstKey("OW insert"), run: msetIfFree,
			syntax: "key value", summary: "Stores a string if the key does not exist."},
		{name: "setex", arity: 4, flags: stores, acl: aclString, keys: firstKey("OW update"), run: secondsFromNow.setExpiring,
			syntax: "key seconds value", summary: "Stores a string for some seconds."},
		{name: "psetex", arity: 4, flags: stores, acl: aclString, keys: firstKey("OW update"), run: millisFromNow.setExpiring,
			syntax: "key milliseconds value", summary: "Stores a string for some milliseconds."},
		{name: "getset", arity: 3, flags: stores | fast, acl: aclString, keys: firstKey("RW access update"), run: getSet,
			syntax: "key value", summary: "Stores a string and returns the one before it."},
		{name: "mset", arity: -3, flags: stores, acl: aclString, keys: []keySpec{keysFrom(1, 2, "OW update")}, run: mset,
			syntax: "key value [key value ...]", summary: "Stores several strings at once."},
		{name: "msetnx", arity: -3, flags: stores, acl: aclString, keys: []keySpec{keysFrom(1, 2, "OW insert")}, run: msetIfFree,
			syntax: "key value [key value ...]", summary: "Stores several strings if none of the keys exists."},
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
func (c *call) resolveExpiry(o expiryOption) (int64, error) {
	if !o.timed {
		return keyspace.NoExpiry, nil
	}
	n, err := parseInt(o.amount)
	switch {
	case err != nil:
		return 0, err
	case n <= 0:
		return 0, c.errInvalidExpiry()
	}
	return c.expiryAt(n, o.unit)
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

func set(c *call) error {
	var options setOptions
	if err := options.parse(c.args[3:]); err != nil {
		return err
	}
	expiry, err := c.resolveExpiry(options.expiry)
	if err != nil {
		return err
	}
	key, allowed := c.key(1), true
	var old keyspace.Value
	if options.needsOldValue() {
		old = c.tx.Get(key)
		if allowed, err = options.allow(old); err != nil {
			return err
		}
	}
	switch {
	case options.returnOld:
		c.replyString(old)
	case allowed:
		c.out.Status("OK")
	default:
		c.out.Null()
	}
	if options.expiry.flagged {
		expiry = old.Expiry
	}
	if allowed {
		c.tx.SetString(key, c.args[2], expiry)
	}
	return nil
}

func (u timeUnit) setExpiring(c *call) error {
	expiry, err := c.resolveExpiry(expiryOption{timed: true, unit: u, amount: c.args[2]})
	if err != nil {
		return err
	}
	c.tx.SetString(c.key(1), c.args[3], expiry)
	return c.ok()
}

func getSet(c *call) error {
	if err := get(c); err != nil {
		return err
	}
	c.storePairs()
	return nil
}

func mset(c *call) error {
	if len(c.args)%2 == 0 {
		return errArity(c.cmd.name)
	}
	c.storePairs()
	return c.ok()
}

func msetIfFree(c *call) error {
	if len(c.args)%2 == 0 {
		return errArity(c.cmd.name)
	}
	for i := 1; i < len(c.args); i += 2 {
		if c.tx.Get(c.key(i)).Exists {
			return c.replyFlag(false)
		}
	}
	c.storePairs()
	return c.replyFlag(true)
}

// storePairs takes the arguments as keys and their new strings.
func (c *call) storePairs() {
	for i := 1; i < len(c.args); i += 2 {
		c.tx.SetString(c.key(i), c.args[i+1], keyspace.NoExpiry)
	}
}
