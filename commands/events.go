package commands

import (
	"github.com/cellserver/cellserver/internal/event"
	"github.com/cellserver/cellserver/internal/value"
	"github.com/cellserver/cellserver/keyspace"
)

// classOf gives the class of the events on a collection.
func classOf(object value.Object) event.Classes {
	switch object.(type) {
	case *value.List:
		return event.List
	case *value.Set:
		return event.Set
	case *value.SortedSet:
		return event.SortedSet
	}
	return event.Hash
}

// deleteKey deletes a key as DEL does, and reports whether it existed.
func deleteKey(c *call, key keyspace.Key) bool {
	existed := c.Tx.Delete(key)
	if existed {
		c.Tx.Notify(event.Generic, "del", key)
	}
	return existed
}

// expireKey gives a key that exists an expiry, as PEXPIREAT does.
func expireKey(c *call, key keyspace.Key, expiry int64) {
	if c.Tx.HasPassed(expiry) {
		deleteKey(c, key)
		return
	}
	c.Tx.Expire(key, expiry)
	c.Tx.Notify(event.Generic, "expire", key)
}

func persistKey(c *call, key keyspace.Key) {
	c.Tx.Persist(key)
	c.Tx.Notify(event.Generic, "persist", key)
}

// storeString replaces whatever a key holds.
func storeString(c *call, key keyspace.Key, text []byte, expiry int64) {
	replaced := replacedType(c, key)
	c.Tx.SetString(key, text, expiry)
	announceReplaced(c, key, replaced)
	c.Tx.Notify(event.String, "set", key)
}

// replacedType is the type of a key that is about to get a whole new value, for announceReplaced.
// It is empty if the key is missing, or if nobody wants to know.
func replacedType(c *call, key keyspace.Key) string {
	if !c.Tx.Announces(event.Overwritten | event.TypeChanged) {
		return ""
	}
	return existingType(c, key)
}

func existingType(c *call, key keyspace.Key) string {
	if v := c.Tx.Inspect(key); v.Exists {
		return v.Type()
	}
	return ""
}

func announceReplaced(c *call, key keyspace.Key, oldType string) {
	if oldType == "" {
		return
	}
	c.Tx.Notify(event.Overwritten, "overwritten", key)
	if existingType(c, key) != oldType {
		c.Tx.Notify(event.TypeChanged, "type_changed", key)
	}
}
