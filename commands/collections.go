package commands

import (
	"github.com/cellserver/cellserver/internal/value"
	"github.com/cellserver/cellserver/keyspace"
)

// A collection is a pointer to a hash, set, sorted set or list, whose zero value
// is empty. A key never holds an empty one, and a missing key acts as one.
type collection[T any] interface {
	*T
	value.Object
	Len() int
}

// An effect is the command that repeats a change, or nil if nothing changed.
type effect = [][]byte

// requestIf returns the request as its own effect, if it changed anything.
func requestIf(c *call, changed bool) effect {
	if changed {
		return c.Args
	}
	return nil
}

// effectOnKey returns another command on the request's key.
func effectOnKey(c *call, name string, args ...[]byte) effect {
	return append(effect{[]byte(name), c.Args[1]}, args...)
}

// readCollection returns what the first key holds, for reading only.
func readCollection[T any, P collection[T]](c *call) (P, error) {
	return readCollectionAt[T, P](c, c.Key(1))
}

func readCollectionAt[T any, P collection[T]](c *call, key keyspace.Key) (P, error) {
	object, exists, err := getObject[P](c, key)
	if !exists {
		object = new(T)
	}
	return object, err
}

// editCollection runs change on what the first key holds, and then creates or deletes the key
// as needed, emits the effect and announces the event. change may write the reply, but must
// not use c.Tx, or fail once it has changed something.
func editCollection[T any, P collection[T]](c *call, eventName string, change func(P) (effect, error)) error {
	return editCollectionAt(c, c.Key(1), eventName, change)
}

func editCollectionAt[T any, P collection[T]](c *call, key keyspace.Key, eventName string, change func(P) (effect, error)) error {
	return editAndAnnounce(c, key, change, func() { c.Tx.Notify(classOf(P(nil)), eventName, key) })
}

// editAndAnnounce is editCollectionAt for an event that takes more than a name.
func editAndAnnounce[T any, P collection[T]](c *call, key keyspace.Key, change func(P) (effect, error), announce func()) error {
	object, exists, err := getObject[P](c, key)
	if err != nil {
		return err
	}
	if !exists {
		object = new(T)
	}
	var done effect
	changedAndKept := func() bool {
		before := object.Len()
		done, err = change(object)
		changed := done != nil || object.Len() != before // so that the Tx notices a forgotten effect
		return changed && object.Len() > 0
	}
	if exists {
		c.Tx.Edit(key, changedAndKept)
	} else {
		done, err = change(object)
	}
	switch {
	case object.Len() == 0 && exists:
		announce()
		deleteKey(c, key)
	case object.Len() > 0 && done != nil:
		if !exists {
			c.Tx.SetObject(key, object, keyspace.NoExpiry)
		}
		c.Tx.Emit(done...)
		announce()
	}
	return err
}

// storeCollection replaces whatever a key holds with a new collection, or deletes the key if
// that is empty, and answers with its length. Unless it is empty, the caller emits the effect.
func storeCollection[T any, P collection[T]](c *call, key keyspace.Key, eventName string, object P) error {
	if object.Len() == 0 {
		deleteKey(c, key)
		return c.ReplyInt(0)
	}
	replaced := replacedType(c, key)
	c.Tx.SetObject(key, object, keyspace.NoExpiry)
	announceReplaced(c, key, replaced)
	c.Tx.Notify(classOf(object), eventName, key)
	return c.ReplyInt(int64(object.Len()))
}

// storeResult is storeCollection at the first key, for a command that names its event, with the effect that repeats it.
func storeResult[T any, P collection[T]](c *call, result P, done effect) error {
	err := storeCollection(c, c.Key(1), c.Cmd.Name, result)
	if result.Len() > 0 {
		c.Tx.Emit(done...)
	}
	return err
}

// collectionLen is the handler of HLEN and its like.
func collectionLen[T any, P collection[T]](c *call) error {
	object, err := readCollection[T, P](c)
	if err != nil {
		return err
	}
	return c.ReplyInt(int64(object.Len()))
}

// editEach makes the handler of SADD and its like, which applies change to each
// argument after the key, and answers how many of them changed something.
func editEach[T any, P collection[T]](change func(P, []byte) bool) func(*call) error {
	return func(c *call) error {
		return editCollection(c, c.Cmd.Name, func(object P) (effect, error) {
			var changed int64
			for _, arg := range c.Args[2:] {
				if change(object, arg) {
					changed++
				}
			}
			return requestIf(c, changed > 0), c.ReplyInt(changed)
		})
	}
}

// scanCollection is the frame of HSCAN and its like. step adds what matches to
// found, and returns the next cursor.
func scanCollection[T any, P collection[T]](c *call, what scanned, step func(object P, cursor uint64, options scanOptions, found *bulkList) uint64) error {
	cursor, err := parseCursor(c.Args[2])
	if err != nil {
		return err
	}
	object, err := readCollection[T, P](c)
	if err != nil {
		return err
	}
	found := newBulkList(c)
	if object.Len() == 0 {
		return replyScan(c, 0, found) // Redis does not look at the options then
	}
	options, err := parseScanOptions(what, c.Args[3:])
	if err != nil {
		return err
	}
	return replyScan(c, step(object, cursor, options, found), found)
}

// parseCount reads the count of SPOP and its like.
func parseCount(arg []byte) (int64, error) {
	count, err := parseInt(arg)
	if err != nil || count < 0 {
		return 0, replyError("ERR value is out of range, must be positive")
	}
	return count, nil
}
