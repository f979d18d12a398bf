package commands

import (
	"bytes"
	"errors"

	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/event"
	"github.com/cellserver/cellserver/keyspace"
)

func keyCommands() []command {
	removed, looked := []keySpec{keysFrom(1, 1, "RM delete")}, []keySpec{keysFrom(1, 1, "RO")}
	return []command{
		{Name: "del", Arity: -2, Flags: write, ACL: aclKeyspace, Keys: removed, Run: del,
			Syntax: "key [key ...]", Summary: "Deletes keys."},
		{Name: "unlink", Arity: -2, Flags: write | fast, ACL: aclKeyspace, Keys: removed, Run: del,
			Syntax: "key [key ...]", Summary: "The same as DEL."},
		{Name: "exists", Arity: -2, Flags: readOnly | fast, ACL: aclKeyspace, Keys: looked, Run: exists,
			Syntax: "key [key ...]", Summary: "Counts the keys that exist."},
		{Name: "touch", Arity: -2, Flags: readOnly | fast, ACL: aclKeyspace, Keys: looked, Run: touch,
			Syntax: "key [key ...]", Summary: "Counts the keys that exist, and marks them as just used."},
		{Name: "type", Arity: 2, Flags: readOnly | fast, ACL: aclKeyspace, Keys: firstKey("RO"), Run: typeOf,
			Syntax: "key", Summary: "Names the type of a key."},
		{Name: "rename", Arity: 3, Flags: write, ACL: aclKeyspace, Run: rename,
			Keys:   []keySpec{keyAt(1, "RW access delete"), keyAt(2, "OW update")},
			Syntax: "key newkey", Summary: "Renames a key, replacing any other of that name."},
		{Name: "renamenx", Arity: 3, Flags: write | fast, ACL: aclKeyspace, Run: renameIfFree,
			Keys:   []keySpec{keyAt(1, "RW access delete"), keyAt(2, "OW insert")},
			Syntax: "key newkey", Summary: "Renames a key if the new name is free."},
		{Name: "copy", Arity: -3, Flags: write | denyOOM, ACL: aclKeyspace, Run: copyKey,
			Keys:   []keySpec{keyAt(1, "RO access"), keyAt(2, "OW update")},
			Syntax: "source destination [DB destination-db] [REPLACE]", Summary: "Copies a key, with its expiry."},
		{Name: "move", Arity: 3, Flags: write | fast, ACL: aclKeyspace, Keys: firstKey("RW access update"), Run: move,
			Syntax: "key db", Summary: "Moves a key to another database."},
		{Name: "swapdb", Arity: 3, Flags: write | fast | allShards, ACL: aclKeyspace | aclDangerous, Run: swapDB,
			Syntax: "index1 index2", Summary: "Exchanges the keys of two databases."},
		{Name: "dbsize", Arity: 1, Flags: readOnly | fast | allShards, ACL: aclKeyspace, Run: dbSize,
			Summary: "Counts the keys of the database."},
		{Name: "flushdb", Arity: -1, Flags: write | allShards, ACL: aclKeyspace | aclDangerous, Run: flushDB,
			Syntax: "[ASYNC | SYNC]", Summary: "Empties the database. Either way, the memory is freed in the background."},
		{Name: "flushall", Arity: -1, Flags: write | allShards, ACL: aclKeyspace | aclDangerous, Run: flushAll,
			Syntax: "[ASYNC | SYNC]", Summary: "Empties every database."},
	}
}

const errSameKey replyError = "ERR source and destination objects are the same"

func del(c *call) error {
	return countKeys(c, func(key keyspace.Key) bool { return deleteKey(c, key) })
}

func exists(c *call) error {
	return countKeys(c, func(key keyspace.Key) bool { return c.Tx.Inspect(key).Exists })
}

func touch(c *call) error {
	defer func(noTouch bool) { c.Tx.NoTouch = noTouch }(c.Tx.NoTouch)
	c.Tx.NoTouch = false
	return countKeys(c, func(key keyspace.Key) bool { return c.Tx.Get(key).Exists })
}

func countKeys(c *call, counts func(keyspace.Key) bool) error {
	var n int64
	for i := 1; i < len(c.Args); i++ {
		if counts(c.Key(i)) {
			n++
		}
	}
	return c.ReplyInt(n)
}

func typeOf(c *call) error {
	c.Out.Status(c.Tx.Inspect(c.Key(1)).Type())
	return nil
}

func rename(c *call) error {
	if !c.Tx.Get(c.Key(1)).Exists {
		return errNoSuchKey
	}
	if !bytes.Equal(c.Args[1], c.Args[2]) {
		renaming().run(c, c.Key(2), c.Tx.DB, true)
	}
	return c.OK()
}

func renameIfFree(c *call) error {
	if !c.Tx.Get(c.Key(1)).Exists {
		return errNoSuchKey
	}
	return c.ReplyFlag(renaming().run(c, c.Key(2), c.Tx.DB, false))
}

func move(c *call) error {
	if err := notInCluster(c, "MOVE"); err != nil {
		return err
	}
	db, err := parseDB(c, c.Args[2])
	if err != nil {
		return err
	}
	if db == c.Tx.DB {
		return errSameKey
	}
	return c.ReplyFlag(moving().run(c, c.Key(1), db, false))
}

// longCopy is the length of a string whose copying others would notice.
const longCopy = 1 << 20

func copyKey(c *call) (err error) {
	db, replace := c.Tx.DB, false
	for i := 3; i < len(c.Args); i++ {
		switch {
		case is(c.Args[i], "replace"):
			replace = true
		case is(c.Args[i], "db") && i+1 < len(c.Args):
			i++
			if db, err = parseDB(c, c.Args[i]); err != nil {
				return err
			}
		default:
			return errSyntax
		}
	}
	if db == c.Tx.DB && bytes.Equal(c.Args[1], c.Args[2]) {
		return errSameKey
	}
	if text := c.Tx.Inspect(c.Key(1)).Text; len(text) >= longCopy && !c.Nested() {
		if err := c.Unlocked(func() { c.Tx.PrepareCopy(c.Key(1), text, len(text)) }); err != nil {
			return err
		}
	}
	return c.ReplyFlag(copying().run(c, c.Key(2), db, replace))
}

// A transfer is a way to give the first key's value to another, with the names of its events. A copy has none for its source.
type transfer struct{ leftEvent, arrivedEvent string }

func renaming() transfer { return transfer{"rename_from", "rename_to"} }
func moving() transfer   { return transfer{"move_from", "move_to"} }
func copying() transfer  { return transfer{arrivedEvent: "copy_to"} }

// run reports whether it could.
func (t transfer) run(c *call, to keyspace.Key, db int, replace bool) bool {
	from := c.Key(1)
	if !c.Tx.Get(from).Exists {
		return false
	}
	var replaced string
	inDB(c, db, func() { replaced = existingType(c, to) })
	if replaced != "" {
		if !replace {
			return false
		}
		inDB(c, db, func() { c.Tx.Notify(event.New, "new", to) }) // as in Redis, which deletes it first
	}
	if t == copying() {
		c.Tx.Copy(from, to, db)
	} else {
		c.Tx.Move(from, to, db)
		c.Tx.Notify(event.Generic, t.leftEvent, from)
	}
	c.EmitRequest()
	inDB(c, db, func() {
		c.Tx.Notify(event.Generic, t.arrivedEvent, to)
		announceReplaced(c, to, replaced)
	})
	return true
}

func inDB(c *call, db int, do func()) {
	selected := c.Tx.DB
	c.Tx.DB = db
	do()
	c.Tx.DB = selected
}

func inEveryDB(c *call, do func()) {
	for db := range int(c.Settings().Databases) {
		inDB(c, db, do)
	}
}

func swapDB(c *call) error {
	if err := notInCluster(c, "SWAPDB"); err != nil {
		return err
	}
	first, firstErr := parseDB(c, c.Args[1])
	second, secondErr := parseDB(c, c.Args[2])
	switch {
	case firstErr != nil && !errors.Is(firstErr, engine.ErrNoSuchDB):
		return replyError("ERR invalid first DB index")
	case secondErr != nil && !errors.Is(secondErr, engine.ErrNoSuchDB):
		return replyError("ERR invalid second DB index")
	case firstErr != nil || secondErr != nil:
		return engine.ErrNoSuchDB
	case first != second:
		inDB(c, first, func() { c.Tx.Swap(second) })
		c.EmitRequest()
	}
	return c.OK()
}

func dbSize(c *call) error { return c.ReplyInt(int64(ownKeys(c))) }

func flushDB(c *call) error { return flush(c, c.Tx.Flush) }

func flushAll(c *call) error {
	return flush(c, func() {
		inEveryDB(c, c.Tx.Flush)
		// Without a log, a crash would bring the keys back.
		settings := c.Settings()
		c.Engine.Store().Schedule(!settings.AppendOnly && len(settings.SaveRules) > 0, false)
	})
}

func flush(c *call, empty func()) error {
	if len(c.Args) > 2 || len(c.Args) == 2 && !is(c.Args[1], "sync") && !is(c.Args[1], "async") {
		return errSyntax
	}
	empty()
	c.Engine.Flushed()
	c.EmitRequest()
	return c.OK()
}
