package commands

import (
	"math"

	"github.com/cellserver/cellserver/internal/event"
	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/keyspace"
)

func counterCommands() []command {
	counter := func(name string, arity int, run func(*call) error, syntax, summary string) command {
		return command{Name: name, Arity: arity, Flags: write | denyOOM | fast, ACL: aclString,
			Keys: firstKey("RW access update"), Run: run, Syntax: syntax, Summary: summary}
	}
	return []command{
		counter("incr", 2, incr, "key", "Adds one to an integer."),
		counter("decr", 2, decr, "key", "Takes one from an integer."),
		counter("incrby", 3, incrBy, "key increment", "Adds to an integer."),
		counter("decrby", 3, decrBy, "key decrement", "Takes from an integer."),
		counter("incrbyfloat", 3, incrByFloat, "key increment", "Adds to a floating-point number."),
		counter("increx", -2, incrEx,
			"key [BYFLOAT float | BYINT integer] [SATURATE] [LBOUND lowerbound] [UBOUND upperbound] ["+expirySyntax+" | PERSIST] [ENX]",
			"Adds to a number within bounds, and sets its expiry."),
	}
}

func incr(c *call) error { return addToCounter(c, 1) }
func decr(c *call) error { return addToCounter(c, -1) }

func incrBy(c *call) error {
	delta, err := parseInt(c.Args[2])
	if err != nil {
		return err
	}
	return addToCounter(c, delta)
}

func decrBy(c *call) error {
	delta, err := parseInt(c.Args[2])
	switch {
	case err != nil:
		return err
	case delta == math.MinInt64:
		return replyError("ERR decrement would overflow")
	}
	return addToCounter(c, -delta)
}

func addToCounter(c *call, delta int64) error {
	key := c.Key(1)
	v := c.Tx.Get(key)
	n, err := counterValue(v, parseInt)
	if err != nil {
		return err
	}
	sum, ok := addInts(n, delta)
	if !ok {
		return errOverflow
	}
	storeInt(c, key, sum, v.Expiry)
	c.Tx.Notify(event.String, "incrby", key)
	return c.ReplyInt(sum)
}

// counterValue returns the number in a string, or zero for a missing key.
func counterValue[N any](v keyspace.Value, parse func([]byte) (N, error)) (zero N, err error) {
	switch {
	case v.Object != nil:
		return zero, errWrongType
	case !v.Exists:
		return zero, nil
	}
	return parse(v.Text)
}

func addInts(a, b int64) (sum int64, ok bool) { return a + b, (a+b < a) == (b < 0) }

// storeInt borrows the unused end of the reply buffer, so as not to allocate.
func storeInt(c *call, key keyspace.Key, n, expiry int64) {
	c.Tx.SetString(key, number.AppendInt(c.Out.Buf[len(c.Out.Buf):], n), expiry)
}

func parseLongDouble(arg []byte) (number.LongDouble, error) {
	x, ok := number.ParseLongDouble(arg)
	if !ok {
		return x, errNotFloat
	}
	return x, nil
}

func incrByFloat(c *call) error {
	key := c.Key(1)
	v := c.Tx.Get(key)
	x, err := counterValue(v, parseLongDouble)
	if err != nil {
		return err
	}
	delta, err := parseLongDouble(c.Args[2])
	if err != nil {
		return err
	}
	sum, finite := x.Add(delta)
	if !finite {
		return errNotFinite
	}
	text := sum.Append(nil)
	c.Tx.SetString(key, text, v.Expiry)
	c.Tx.Notify(event.String, "incrbyfloat", key)
	c.Out.Bulk(text)
	return nil
}
