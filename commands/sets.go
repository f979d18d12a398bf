package commands

import "github.com/cellserver/cellserver/internal/value"

func setCommands() []command {
	read, measured := firstKey("RO access"), firstKey("RO")
	return []command{
		{name: "sadd", arity: -3, flags: write | denyOOM | fast, acl: aclSet, keys: firstKey("RW insert"), run: editEach((*value.Set).Add),
			syntax: "key member [member ...]", summary: "Adds members, and counts those that are new."},
		{name: "srem", arity: -3, flags: write | fast, acl: aclSet, keys: firstKey("RW delete"), run: editEach((*value.Set).Delete),
			syntax: "key member [member ...]", summary: "Removes members, and the key with its last one."},
		{name: "scard", arity: 2, flags: readOnly | fast, acl: aclSet, keys: measured, run: collectionLen[value.Set],
			syntax: "key", summary: "Counts the members."},
		{name: "sismember", arity: 3, flags: readOnly | fast, acl: aclSet, keys: measured, run: setHas,
			syntax: "key member", summary: "Tells whether a member is in the set."},
		{name: "smismember", arity: -3, flags: readOnly | fast, acl: aclSet, keys: read, run: setHasMany,
			syntax: "key member [member ...]", summary: "Tells for each member whether it is in the set."},
		{name: "smembers", arity: 2, flags: readOnly, acl: aclSet, keys: read, run: setMembers,
			syntax: "key", summary: "Lists the members."},
		{name: "spop", arity: -2, flags: write | fast, acl: aclSet, keys: firstKey("RW access delete"), run: setPop,
			syntax: "key [count]", summary: "Removes members chosen at random, and returns them."},
		{name: "sscan", arity: -3, flags: readOnly, acl: aclSet, keys: read, run: setScan,
			syntax: "key cursor [MATCH pattern] [COUNT count]", summary: "Lists the members, a few at a time."},
	}
}

func setHas(c *call) error {
	set, err := readCollection[value.Set](c)
	if err != nil {
		return err
	}
	for _, member := range c.args[2:] {
		_ = c.replyFlag(set.Has(member))
	}
	return nil
}

func setHasMany(c *call) error {
	c.out.Array(len(c.args) - 2)
	return setHas(c)
}

func setMembers(c *call) error {
	set, err := readCollection[value.Set](c)
	if err != nil {
		return err
	}
	c.out.Set(set.Len())
	for member := range set.All() {
		c.out.Bulk(member)
	}
	return nil
}

func setPop(c *call) (err error) {
	count, hasCount := int64(1), len(c.args) > 2
	if len(c.args) > 3 {
		return errSyntax
	}
	if hasCount {
		if count, err = parseCount(c.args[2]); err != nil {
			return err
		}
		c.tx.ForgetTime() // a large count is slow, though the command is flagged as fast
	}
	return editCollection(c, func(set *value.Set) (effect, error) {
		popped := make([][]byte, min(count, int64(set.Len())))
		if hasCount {
			c.out.Set(len(popped))
		} else if len(popped) == 0 {
			c.out.Null()
		}
		if len(popped) == 0 {
			return nil, nil
		}
		for i := range popped {
			popped[i] = set.Pop()
			c.out.Bulk(popped[i])
		}
		return c.effectOnKey("SREM", popped...), nil
	})
}

func setScan(c *call) error {
	return scanCollection(c, func(set *value.Set, cursor uint64, options scanOptions, found *bulkList) uint64 {
		return set.Scan(cursor, options.count, func(member []byte) {
			if matches(options.pattern, member) {
				found.add(member)
			}
		})
	})
}
