package commands

import (
	"bytes"

	"github.com/cellserver/cellserver/keyspace"
)

func keyCommands() []command {
	removed, looked := []keySpec{keysFrom(1, 1, "RM delete")}, []keySpec{keysFrom(1, 1, "RO")}
	return []command{
		{name: "del", arity: -2, flags: write, acl: aclKeyspace, keys: removed, run: del,
			syntax: "key [key ...]", summary: "Deletes keys."},
		{name: "unlink", arity: -2, flags: write | fast, acl: aclKeyspace, keys: removed, run: del,
			syntax: "key [key ...]", summary: "The same as DEL."},
		{name: "exists", arity: -2, flags: readOnly | fast, acl: aclKeyspace, keys: looked, run: exists,
			syntax: "key [key ...]", summary: "Counts the keys that exist."},
		{name: "touch", arity: -2, flags: readOnly | fast, acl: aclKeyspace, keys: looked, run: touch,
			syntax: "key [key ...]", summary: "Counts the keys that exist, and marks them as just used."},
		{name: "type", arity: 2, flags: readOnly | fast, acl: aclKeyspace, keys: firstKey("RO"), run: typeOf,
			syntax: "key", summary: "Names the type of a key."},
		{name: "rename", arity: 3, flags: write, acl: aclKeyspace, run: rename,
			keys:   []keySpec{keyAt(1, "RW access delete"), keyAt(2, "OW update")},
			syntax: "key newkey", summary: "Renames a key, replacing any other of that name."},
		{name: "renamenx", arity: 3, flags: write | fast, acl: aclKeyspace, run: renameIfFree,
			keys:   []keySpec{keyAt(1, "RW access delete"), keyAt(2, "OW insert")},
			syntax: "key newkey", summary: "Renames a key if the new name is free."},
		{name: "copy", arity: -3, flags: write | denyOOM, acl: aclKeyspace, run: copyKey,
			keys:   []keySpec{keyAt(1, "RO access"), keyAt(2, "OW update")},
			syntax: "source destination [DB destination-db] [REPLACE]", summary: "Copies a key, with its expiry."},
		{name: "move", arity: 3, flags: write | fast, acl: aclKeyspace, keys: firstKey("RW access update"), run: move,
			syntax: "key db", summary: "Moves a key to another database."},
		{name: "dbsize", arity: 1, flags: readOnly | fast | allShards, acl: aclKeyspace, run: dbSize,
			summary: "Counts the keys of the database."},
		{name: "flushdb", arity: -1, flags: write | allShards, acl: aclKeyspace | aclDangerous, run: flushDB,
			syntax: "[ASYNC | SYNC]", summary: "Empties the database. Either way, the memory is freed in the background."},
		{name: "flushall", arity: -1, flags: write | allShards, acl: aclKeyspace | aclDangerous, run: flushAll,
			syntax: "[ASYNC | SYNC]", summary: "Empties every database."},
	}
}

const errSameKey replyError = "ERR source and destination objects are the same"

func del(c *call) error { return c.countKeys(c.tx.Delete) }

func exists(c *call) error {
	return c.countKeys(func(key keyspace.Key) bool { return c.tx.Inspect(key).Exists })
}

func touch(c *call) error {
	return c.countKeys(func(key keyspace.Key) bool { return c.tx.Get(key).Exists })
}

func (c *call) countKeys(counts func(keyspace.Key) bool) error {
	var n int64
	for i := 1; i < len(c.args); i++ {
		if counts(c.key(i)) {
			n++
		}
	}
	return c.replyInt(n)
}

func typeOf(c *call) error {
	c.out.Status(c.tx.Inspect(c.key(1)).Type())
	return nil
}

func rename(c *call) error {
	from := c.key(1)
	if !c.tx.Get(from).Exists {
		return errNoSuchKey
	}
	if !bytes.Equal(c.args[1], c.args[2]) {
		c.tx.Move(from, c.key(2), c.tx.DB)
		c.emitRequest()
	}
	return c.ok()
}

func renameIfFree(c *call) error {
	if !c.tx.Get(c.key(1)).Exists {
		return errNoSuchKey
	}
	return c.transfer(c.tx.Move, c.key(2), c.tx.DB, false)
}

func move(c *call) error {
	db, err := c.parseDB(c.args[2])
	if err != nil {
		return err
	}
	if db == c.tx.DB {
		return errSameKey
	}
	return c.transfer(c.tx.Move, c.key(1), db, false)
}

func copyKey(c *call) (err error) {
	db, replace := c.tx.DB, false
	for i := 3; i < len(c.args); i++ {
		switch {
		case is(c.args[i], "replace"):
			replace = true
		case is(c.args[i], "db") && i+1 < len(c.args):
			i++
			if db, err = c.parseDB(c.args[i]); err != nil {
				return err
			}
		default:
			return errSyntax
		}
	}
	if db == c.tx.DB && bytes.Equal(c.args[1], c.args[2]) {
		return errSameKey
	}
	return c.transfer(c.tx.Copy, c.key(2), db, replace)
}

// transfer moves or copies the first key, and answers whether it could.
func (c *call) transfer(do func(from, to keyspace.Key, db int), to keyspace.Key, db int, replace bool) error {
	from := c.key(1)
	if !c.tx.Get(from).Exists {
		return c.replyFlag(false)
	}
	var taken bool
	c.inDB(db, func() { taken = c.tx.Get(to).Exists })
	if taken && !replace {
		return c.replyFlag(false)
	}
	do(from, to, db)
	c.emitRequest()
	return c.replyFlag(true)
}

func (c *call) inDB(db int, do func()) {
	selected := c.tx.DB
	c.tx.DB = db
	do()
	c.tx.DB = selected
}

func (c *call) inEveryDB(do func()) {
	for db := range int(c.settings().Databases) {
		c.inDB(db, do)
	}
}

func dbSize(c *call) error { return c.replyInt(int64(c.tx.Stats().Keys)) }

func flushDB(c *call) error { return c.flush(c.tx.Flush) }

func flushAll(c *call) error {
	return c.flush(func() {
		c.inEveryDB(c.tx.Flush)
		// Without a log, a crash would bring the keys back.
		settings := c.settings()
		c.engine.store.Schedule(!settings.AppendOnly && len(settings.SaveRules) > 0, false)
	})
}

func (c *call) flush(empty func()) error {
	if len(c.args) > 2 || len(c.args) == 2 && !is(c.args[1], "sync") && !is(c.args[1], "async") {
		return errSyntax
	}
	empty()
	c.engine.tracking.flushed()
	c.emitRequest()
	return c.ok()
}
