package commands

import (
	"math"

	"github.com/cellserver/cellserver/internal/util/words"
	"github.com/cellserver/cellserver/keyspace"
)

func expiryCommands() []command {
	setter := func(name, argument string, unit timeUnit, summary string) command {
		return command{Name: name, Arity: -3, Flags: write | fast, ACL: aclKeyspace, Keys: firstKey("RW update"),
			Run: unit.expire, Syntax: "key " + argument + " [NX | XX | GT | LT]", Summary: summary}
	}
	getter := func(name string, unit timeUnit, summary string) command {
		return command{Name: name, Arity: 2, Flags: readOnly | fast, ACL: aclKeyspace, Keys: firstKey("RO access"),
			Run: unit.timeToLive, Syntax: "key", Summary: summary}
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
		{Name: "persist", Arity: 2, Flags: write | fast, ACL: aclKeyspace, Keys: firstKey("RW update"), Run: persist,
			Syntax: "key", Summary: "Removes a key's expiry."},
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
func expiryAt(c *call, n int64, u timeUnit) (int64, error) {
	if u.inSeconds() {
		if n > math.MaxInt64/1000 || n < math.MinInt64/1000 {
			return 0, errInvalidExpiry(c)
		}
		n *= 1000
	}
	if u.fromNow() {
		if n > math.MaxInt64-c.Tx.NowMillis() {
			return 0, errInvalidExpiry(c)
		}
		n += c.Tx.NowMillis()
	}
	return n, nil
}

func errInvalidExpiry(c *call) error {
	return errorf("ERR invalid expire time in '%s' command", c.Cmd.Name)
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
	cond, err := parseExpiryCondition(c.Args[3:])
	if err != nil {
		return err
	}
	n, err := parseInt(c.Args[2])
	if err != nil {
		return err
	}
	expiry, err := expiryAt(c, n, u)
	if err != nil {
		return err
	}
	key := c.Key(1)
	v := c.Tx.Get(key)
	applies := v.Exists && cond.allows(v.Expiry, expiry)
	if applies {
		expireKey(c, key, expiry)
	}
	return c.ReplyFlag(applies)
}

func (u timeUnit) timeToLive(c *call) error {
	v := c.Tx.Inspect(c.Key(1))
	switch {
	case !v.Exists:
		return c.ReplyInt(-2)
	case v.Expiry == keyspace.NoExpiry:
		return c.ReplyInt(-1)
	}
	millis := v.Expiry
	if u.fromNow() {
		millis = max(millis-c.Tx.NowMillis(), 0)
	}
	if u.inSeconds() {
		return c.ReplyInt(millis/1000 + millis%1000/500)
	}
	return c.ReplyInt(millis)
}

func persist(c *call) error {
	key := c.Key(1)
	expires := c.Tx.Get(key).Expiry != keyspace.NoExpiry
	if expires {
		persistKey(c, key)
	}
	return c.ReplyFlag(expires)
}
