package commands

import (
	"math"

	"github.com/cellserver/cellserver/internal/util/words"
	"github.com/cellserver/cellserver/keyspace"
)

func expiryCommands() []command {
	setter := func(name, argument string, unit timeUnit, summary string) command {
		return command{name: name, arity: -3, flags: write | fast, acl: aclKeyspace, keys: firstKey("RW update"),
			run: unit.expire, syntax: "key " + argument + " [NX | XX | GT | LT]", summary: summary}
	}
	getter := func(name string, unit timeUnit, summary string) command {
		return command{name: name, arity: 2, flags: readOnly | fast, acl: aclKeyspace, keys: firstKey("RO access"),
			run: unit.timeToLive, syntax: "key", summary: summary}
	}
	return []command{
		setter("expire", "seconds", secondsFromNow, "Makes a key expire after some seconds."),
		setter("pexpire", "milliseconds", millisFromNow, "Makes a key expire after some milliseconds."),
		setter("expireat", "unix-time-seconds", unixSeconds, "Makes a key expire at a time in seconds."),
		setter("pexpireat", "unix-time-milliseconds", unixMillis, "Makes a key expire at a time in milliseconds."),
		getter("ttl", secondsFromNow, "Tells how many seconds a key has left."),
		getter("pttl", millisFromNow, "Tells how many milliseconds a key has left."),
		getter("expiretime", unixSeconds, "Tells when a key expires, in seconds."),
		getter("pexpiretime", unixMillis, "Tells when a key expires, in milliseconds."),
		{name: "persist", arity: 2, flags: write | fast, acl: aclKeyspace, keys: firstKey("RW update"), run: persist,
			syntax: "key", summary: "Removes a key's expiry."},
	}
}

// A timeUnit is one of the four ways in which commands state an expiry.
type timeUnit uint8

const (
	secondsFromNow timeUnit = iota // EX
	millisFromNow                  // PX
	unixSeconds                    // EXAT
	unixMillis                     // PXAT
)

func (u timeUnit) inSeconds() bool { return u == secondsFromNow || u == unixSeconds }
func (u timeUnit) fromNow() bool   { return u == secondsFromNow || u == millisFromNow }

// expiryAt converts n to milliseconds since 1970, unless that overflows.
func (c *call) expiryAt(n int64, u timeUnit) (int64, error) {
	if u.inSeconds() {
		if n > math.MaxInt64/1000 || n < math.MinInt64/1000 {
			return 0, c.errInvalidExpiry()
		}
		n *= 1000
	}
	if u.fromNow() {
		if n > math.MaxInt64-c.tx.NowMillis() {
			return 0, c.errInvalidExpiry()
		}
		n += c.tx.NowMillis()
	}
	return n, nil
}

func (c *call) errInvalidExpiry() error {
	return errorf("ERR invalid expire time in '%s' command", c.cmd.name)
}

// An expiryCondition is the options of EXPIRE.
type expiryCondition struct {
	ifNone, ifAny, ifLater, ifEarlier bool
}

func parseExpiryCondition(args [][]byte) (cond expiryCondition, err error) {
	for _, arg := range args {
		switch {
		case is(arg, "nx"):
			cond.ifNone = true
		case is(arg, "xx"):
			cond.ifAny = true
		case is(arg, "gt"):
			cond.ifLater = true
		case is(arg, "lt"):
			cond.ifEarlier = true
		default:
			return cond, errorf("ERR Unsupported option %s", words.Quote(arg))
		}
	}
	switch {
	case cond.ifNone && (cond.ifAny || cond.ifLater || cond.ifEarlier):
		err = replyError("ERR NX and XX, GT or LT options at the same time are not compatible")
	case cond.ifLater && cond.ifEarlier:
		err = replyError("ERR GT and LT options at the same time are not compatible")
	}
	return cond, err
}

func (cond expiryCondition) allows(current, next int64) bool {
	if current == keyspace.NoExpiry {
		return !cond.ifAny && !cond.ifLater
	}
	return !cond.ifNone && (!cond.ifLater || next > current) && (!cond.ifEarlier || next < current)
}

func (u timeUnit) expire(c *call) error {
	cond, err := parseExpiryCondition(c.args[3:])
	if err != nil {
		return err
	}
	n, err := parseInt(c.args[2])
	if err != nil {
		return err
	}
	expiry, err := c.expiryAt(n, u)
	if err != nil {
		return err
	}
	key := c.key(1)
	v := c.tx.Get(key)
	applies := v.Exists && cond.allows(v.Expiry, expiry)
	if applies {
		c.tx.Expire(key, expiry)
	}
	return c.replyFlag(applies)
}

func (u timeUnit) timeToLive(c *call) error {
	v := c.tx.Inspect(c.key(1))
	switch {
	case !v.Exists:
		return c.replyInt(-2)
	case v.Expiry == keyspace.NoExpiry:
		return c.replyInt(-1)
	}
	millis := v.Expiry
	if u.fromNow() {
		millis = max(millis-c.tx.NowMillis(), 0)
	}
	if u.inSeconds() {
		return c.replyInt(millis/1000 + millis%1000/500)
	}
	return c.replyInt(millis)
}

func persist(c *call) error {
	key := c.key(1)
	expires := c.tx.Get(key).Expiry != keyspace.NoExpiry
	if expires {
		c.tx.Persist(key)
	}
	return c.replyFlag(expires)
}
