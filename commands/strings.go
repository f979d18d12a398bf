package commands

import "github.com/cellserver/cellserver/keyspace"

func stringCommands() []command {
	return []command{
		{name: "get", arity: 2, flags: readOnly | fast, acl: aclString, keys: firstKey("RO access"), run: get,
			syntax: "key", summary: "Returns a string."},
		{name: "set", arity: 3, flags: write | denyOOM, acl: aclString, keys: firstKey("RW access update variable_flags"), run: set,
			syntax: "key value", summary: "Stores a string."},
	}
}

func get(c *call) error {
	v, err := c.getString(c.key(1))
	if v.Exists {
		c.out.Bulk(v.Text)
	} else {
		c.out.Null()
	}
	return err
}

func set(c *call) error {
	c.tx.SetString(c.key(1), c.args[2], keyspace.NoExpiry)
	return c.ok()
}
