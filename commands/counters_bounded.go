package commands

import (
	"math"

	"github.com/cellserver/cellserver/internal/event"
	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/keyspace"
)

// incrExOptions are the options of INCREX, none of which may repeat.
type incrExOptions struct {
	byInt, byFloat bool
	intDelta       int64
	floatDelta     number.LongDouble
	// The bounds stay text until the type of the increment is known.
	hasLower, hasUpper bool
	lower, upper       []byte
	saturate           bool
	expiry             expiryOption // flagged by PERSIST
	keepExpiry         bool         // ENX
}

func (o *incrExOptions) parse(args [][]byte) (err error) {
	for len(args) > 0 && err == nil {
		word, hasValue, used := args[0], len(args) > 1, 2
		switch {
		case hasValue && (is(word, "byint") || is(word, "byfloat")) && !o.byInt && !o.byFloat:
			err = o.parseDelta(is(word, "byfloat"), args[1])
		case hasValue && is(word, "lbound") && !o.hasLower:
			o.hasLower, o.lower = true, args[1]
		case hasValue && is(word, "ubound") && !o.hasUpper:
			o.hasUpper, o.upper = true, args[1]
		case is(word, "saturate") && !o.saturate:
			o.saturate, used = true, 1
		case is(word, "enx") && !o.keepExpiry:
			o.keepExpiry, used = true, 1
		case !o.expiry.timed && !o.expiry.flagged:
			used = o.expiry.parse(args, "persist")
		default:
			used = 0
		}
		if used == 0 || o.keepExpiry && o.expiry.flagged {
			return errSyntax
		}
		args = args[used:]
	}
	return err
}

func (o *incrExOptions) parseDelta(byFloat bool, arg []byte) (err error) {
	if byFloat {
		o.byFloat = true
		o.floatDelta, err = parseLongDouble(arg)
	} else {
		o.byInt = true
		o.intDelta, err = parseInt(arg)
	}
	if o.floatDelta.IsInf() {
		return replyError("ERR BYFLOAT increment cannot be Infinity")
	}
	return blame("Increment", err)
}

// blame puts an argument's name into an error about "value".
func blame(name string, err error) error {
	if err == nil {
		return nil
	}
	return replyError("ERR " + name + err.Error()[len("ERR value"):])
}

// parseBounds replaces the type's limits with the bounds that were given.
func parseBounds[N any](o *incrExOptions, lower, upper N, parse func([]byte) (N, error)) (_, _ N, err error) {
	if o.hasLower {
		if lower, err = parse(o.lower); err != nil {
			return lower, upper, blame("LBOUND", err)
		}
	}
	if o.hasUpper {
		upper, err = parse(o.upper)
	}
	return lower, upper, blame("UBOUND", err)
}

// lookUpBounded makes the last checks of the options, and returns the key's
// value and the expiry it gets if the increment is applied.
func lookUpBounded(c *call, o *incrExOptions, boundsCross bool) (v keyspace.Value, expiry int64, err error) {
	switch {
	case boundsCross:
		return v, 0, replyError("ERR LBOUND can't be greater than UBOUND")
	case o.keepExpiry && !o.expiry.timed:
		return v, 0, replyError("ERR ENX flag requires an expiration")
	}
	if expiry, err = resolveExpiry(c, o.expiry); err != nil {
		return v, 0, err
	}
	v = c.Tx.Get(c.Key(1))
	if !o.expiry.timed && !o.expiry.flagged || o.keepExpiry && v.Expiry != keyspace.NoExpiry {
		expiry = v.Expiry
	}
	return v, expiry, nil
}

// incrEx answers with the number and how much it changed. A result out of
// bounds leaves the key and its expiry alone, unless SATURATE is given.
func incrEx(c *call) error {
	options := incrExOptions{intDelta: 1}
	if err := options.parse(c.Args[2:]); err != nil {
		return err
	}
	c.Out.Array(2)
	if options.byFloat {
		return addBoundedFloat(c, &options)
	}
	return addBoundedInt(c, &options)
}

func addBoundedInt(c *call, o *incrExOptions) error {
	lower, upper, err := parseBounds(o, math.MinInt64, math.MaxInt64, parseInt)
	if err != nil {
		return err
	}
	v, expiry, err := lookUpBounded(c, o, lower > upper)
	if err != nil {
		return err
	}
	old, err := counterValue(v, parseInt)
	if err != nil {
		return err
	}
	sum, fits := addInts(old, o.intDelta)
	result := min(max(sum, lower), upper)
	switch {
	case !o.saturate && (!fits || result != sum):
		c.Out.Int(old)
		return c.ReplyInt(0)
	case !fits && o.intDelta > 0:
		result = upper
	case !fits:
		result = lower
	}
	applied := result - old
	if (applied < 0) != (result < old) {
		return replyError("ERR applied increment would overflow")
	}
	storeInt(c, c.Key(1), result, expiry)
	announceBounded(c, o, "incrby", v, expiry)
	c.Out.Int(result)
	return c.ReplyInt(applied)
}

func addBoundedFloat(c *call, o *incrExOptions) error {
	limit := number.MaxLongDouble()
	lower, upper, err := parseBounds(o, limit.Neg(), limit, parseLongDouble)
	if err != nil {
		return err
	}
	v, expiry, err := lookUpBounded(c, o, lower.Cmp(upper) > 0)
	if err != nil {
		return err
	}
	old, err := counterValue(v, parseLongDouble)
	switch {
	case err != nil:
		return err
	case old.IsInf():
		return replyError("ERR value cannot be Infinity")
	}
	var zero number.LongDouble
	result, finite := old.Add(o.floatDelta)
	tooHigh := finite && result.Cmp(upper) > 0 || !finite && o.floatDelta.Cmp(zero) > 0
	tooLow := !tooHigh && (!finite || result.Cmp(lower) < 0)
	switch {
	case (tooHigh || tooLow) && !o.saturate:
		replyDecimals(c, old.Append(nil), zero.Append(nil))
		return nil
	case tooHigh:
		result = upper
	case tooLow:
		result = lower
	}
	applied, finite := result.Add(old.Neg())
	if !finite {
		return replyError("ERR applied increment would be Infinity")
	}
	text := result.Append(nil)
	c.Tx.SetString(c.Key(1), text, expiry)
	announceBounded(c, o, "incrbyfloat", v, expiry)
	replyDecimals(c, text, applied.Append(nil))
	return nil
}

func announceBounded(c *call, o *incrExOptions, name string, old keyspace.Value, expiry int64) {
	key := c.Key(1)
	timed := o.expiry.timed && (!o.keepExpiry || old.Expiry == keyspace.NoExpiry)
	if timed && c.Tx.HasPassed(expiry) {
		if old.Exists {
			c.Tx.Notify(event.Generic, "del", key)
		}
		return
	}
	c.Tx.Notify(event.String, name, key)
	switch {
	case timed:
		c.Tx.Notify(event.Generic, "expire", key)
	case expiry != old.Expiry:
		c.Tx.Notify(event.Generic, "persist", key)
	}
}

// replyDecimals writes RESP3 doubles that may have more digits than a float64 holds.
func replyDecimals(c *call, texts ...[]byte) {
	for _, text := range texts {
		c.Out.Decimal(text)
	}
}
