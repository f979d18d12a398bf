package commands

import (
	"math"

	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/internal/util/words"
	"github.com/cellserver/cellserver/internal/value"
	"github.com/cellserver/cellserver/keyspace"
	"github.com/cellserver/cellserver/resp"
)

// A request is a command with its arguments, args[0] being its name.
type request struct {
	cmd  *command // nil if unknown
	args [][]byte
	// first is args[firstAt] as a key, hashed ahead of time. firstAt is 0 if it was not.
	first   keyspace.Key
	firstAt int32
	onlyKey bool // there are no others
	// prefetched means that an earlier request has asked for this one's part of a filter.
	prefetched bool
}

// A call is what a handler works with. The arity has been checked, and the
// shards of the row's keys are locked. The arguments are the connection's
// buffer: copy what must outlive the call.
type call struct {
	request
	// upcoming is the rest of the batch, unchecked, and only good for prefetching.
	upcoming []request
	tx       *keyspace.Tx
	out      resp.Writer
	session  *Session
	engine   *Engine
	// busy means that a script has run for too long, and that this allowBusy
	// command runs beside it with no lock.
	busy   bool
	inExec bool
	// full means that memory is over its bound, and nothing could be evicted.
	full bool
	// failure is the last error written, for a caller that does not read replies.
	failure error
	// passedOn is the last error of a command in the script that has just run.
	passedOn error
	meter    *meter // nil in a replay

	decider *limit.Decider
	limits  limit.Request
}

// key returns an argument as a key.
func (c *call) key(i int) keyspace.Key {
	if i == int(c.firstAt) {
		return c.first
	}
	return c.engine.keyspace.Key(c.args[i])
}

func (c *call) settings() *config.Settings { return c.engine.host.Settings.Load() }

// emitRequest makes the request its own effect. That is right if what it did
// depends on nothing but its arguments and the keys.
func (c *call) emitRequest() { c.tx.Emit(c.args...) }

// getString returns a key that must be a string or missing.
func (c *call) getString(key keyspace.Key) (keyspace.Value, error) {
	v := c.tx.Get(key)
	if v.Object != nil {
		return keyspace.Value{}, errWrongType
	}
	return v, nil
}

// getObject returns a key that must be a T or missing.
func getObject[T value.Object](c *call, key keyspace.Key) (object T, exists bool, err error) {
	v := c.tx.Get(key)
	object, exists = v.Object.(T)
	if v.Exists && !exists {
		err = errWrongType
	}
	return object, exists, err
}

func (c *call) ok() error {
	c.out.Status("OK")
	return nil
}

func (c *call) replyInt(n int64) error {
	c.out.Int(n)
	return nil
}

// replyFlag answers 1 or 0, in both protocols.
func (c *call) replyFlag(set bool) error { return c.replyInt(oneIf(set)) }

func oneIf(set bool) int64 {
	if set {
		return 1
	}
	return 0
}

func (c *call) replyStrings(texts []string) error {
	c.out.Array(len(texts))
	for _, text := range texts {
		c.out.BulkString(text)
	}
	return nil
}

func parseInt(arg []byte) (int64, error) {
	n, ok := number.ParseInt(arg)
	if !ok {
		return 0, errNotInteger
	}
	return n, nil
}

// parseDB reads the number of a database.
func (c *call) parseDB(arg []byte) (int, error) {
	db, err := parseInt(arg)
	switch {
	case err != nil:
		return 0, err
	case db < math.MinInt32 || db > math.MaxInt32:
		return 0, errorf("ERR value is out of range, value must between %d and %d", math.MinInt32, math.MaxInt32)
	case db < 0 || db >= c.settings().Databases:
		return 0, replyError("ERR DB index is out of range")
	}
	return int(db), nil
}

func is(arg []byte, word string) bool { return words.Is(arg, word) }
