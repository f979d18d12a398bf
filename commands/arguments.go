package commands

import (
	"math"
	"slices"

	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/internal/util/words"
	"github.com/cellserver/cellserver/internal/value"
	"github.com/cellserver/cellserver/keyspace"
)

// getString returns a key that must be a string or missing.
func getString(c *call, key keyspace.Key) (keyspace.Value, error) {
	v := c.Tx.Get(key)
	if v.Object != nil {
		return keyspace.Value{}, errWrongType
	}
	return v, nil
}

// getObject returns a key that must be a T or missing.
func getObject[T value.Object](c *call, key keyspace.Key) (object T, exists bool, err error) {
	v := c.Tx.Get(key)
	object, exists = v.Object.(T)
	if v.Exists && !exists {
		err = errWrongType
	}
	return object, exists, err
}

func parseInt(arg []byte) (int64, error) {
	n, ok := number.ParseInt(arg)
	if !ok {
		return 0, errNotInteger
	}
	return n, nil
}

func parseIntBetween(arg []byte, least, most int64) (int64, error) {
	n, err := parseInt(arg)
	if err == nil && (n < least || n > most) {
		return 0, errorf("ERR value is out of range, value must between %d and %d", least, most)
	}
	return n, err
}

// parseNegatable reads a number whose sign has a meaning of its own.
func parseNegatable(arg []byte) (int64, error) {
	return parseIntBetween(arg, -math.MaxInt64, math.MaxInt64)
}

// parseLimit reads the value of an option for which 0 is no limit.
func parseLimit(option string, arg []byte) (int64, error) {
	n, ok := number.ParseInt(arg)
	if !ok || n < 0 {
		return 0, errorf("ERR %s can't be negative", option)
	}
	return n, nil
}

// parseDB reads the number of a database.
func parseDB(c *call, arg []byte) (int, error) {
	db, err := parseIntBetween(arg, math.MinInt32, math.MaxInt32)
	switch {
	case err != nil:
		return 0, err
	case db < 0 || db >= c.Settings().Databases:
		return 0, engine.ErrNoSuchDB
	}
	return int(db), nil
}

func is(arg []byte, word string) bool { return words.Is(arg, word) }

func hasWord(args [][]byte, word string) bool {
	return slices.ContainsFunc(args, func(arg []byte) bool { return is(arg, word) })
}
