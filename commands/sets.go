package commands

import "github.com/cellserver/cellserver/internal/value"

func setCommands() []command {
	read, measured := firstKey("RO access"), firstKey("RO")
	return append([]command{
		{Name: "sadd", Arity: -3, Flags: write | denyOOM | fast, ACL: aclSet, Keys: firstKey("RW insert"), Run: editEach((*value.Set).Add),
			Syntax: "key member [member ...]", Summary: "Adds members, and counts those that are new."},
		{Name: "srem", Arity: -3, Flags: write | fast, ACL: aclSet, Keys: firstKey("RW delete"), Run: editEach((*value.Set).Delete),
			Syntax: "key member [member ...]", Summary: "Removes members, and the key with its last one."},
		{Name: "scard", Arity: 2, Flags: readOnly | fast, ACL: aclSet, Keys: measured, Run: collectionLen[value.Set],
			Syntax: "key", Summary: "Counts the members."},
		{Name: "sismember", Arity: 3, Flags: readOnly | fast, ACL: aclSet, Keys: measured, Run: setHas,
			Syntax: "key member", Summary: "Tells whether a member is in the set."},
		{Name: "smismember", Arity: -3, Flags: readOnly | fast, ACL: aclSet, Keys: read, Run: setHasMany,
			Syntax: "key member [member ...]", Summary: "Tells for each member whether it is in the set."},
		{Name: "smembers", Arity: 2, Flags: readOnly, ACL: aclSet, Keys: read, Run: setMembers,
			Syntax: "key", Summary: "Lists the members."},
		{Name: "spop", Arity: -2, Flags: write | fast, ACL: aclSet, Keys: firstKey("RW access delete"), Run: setPop,
			Syntax: "key [count]", Summary: "Removes members chosen at random, and returns them."},
		{Name: "srandmember", Arity: -2, Flags: readOnly, ACL: aclSet, Keys: read, Run: setRandom,
			Syntax: "key [count]", Summary: "Returns members chosen at random. With a negative count they may repeat."},
		{Name: "smove", Arity: 4, Flags: write | fast, ACL: aclSet, Keys: []keySpec{keyAt(1, "RW access delete"), keyAt(2, "RW insert")}, Run: setMove,
			Syntax: "source destination member", Summary: "Moves a member from one set to another."},
		{Name: "sscan", Arity: -3, Flags: readOnly, ACL: aclSet, Keys: read, Run: setScan,
			Syntax: "key cursor [MATCH pattern] [COUNT count]", Summary: "Lists the members, a few at a time."},
	}, setAlgebraCommands()...)
}

func setHas(c *call) error {
	set, err := readCollection[value.Set](c)
	if err != nil {
		return err
	}
	for _, member := range c.Args[2:] {
		_ = c.ReplyFlag(set.Has(member))
	}
	return nil
}

func setHasMany(c *call) error {
	c.Out.Array(len(c.Args) - 2)
	return setHas(c)
}

func setMembers(c *call) error {
	set, err := readCollection[value.Set](c)
	if err != nil {
		return err
	}
	return replyMembers(c, set)
}

func replyMembers(c *call, set *value.Set) error {
	c.Out.Set(set.Len())
	for member := range set.All() {
		c.Out.Bulk(member)
	}
	return nil
}

func setPop(c *call) (err error) {
	count, hasCount := int64(1), len(c.Args) > 2
	if len(c.Args) > 3 {
		return errSyntax
	}
	if hasCount {
		if count, err = parseCount(c.Args[2]); err != nil {
			return err
		}
		c.Tx.ForgetTime() // a large count is slow, though the command is flagged as fast
	}
	return editCollection(c, c.Cmd.Name, func(set *value.Set) (effect, error) {
		popped := make([][]byte, min(count, int64(set.Len())))
		if hasCount {
			c.Out.Set(len(popped))
		} else if len(popped) == 0 {
			c.Out.Null()
		}
		if len(popped) == 0 {
			return nil, nil
		}
		for i := range popped {
			popped[i] = set.Pop()
			c.Out.Bulk(popped[i])
		}
		return effectOnKey(c, "SREM", popped...), nil
	})
}

func setMove(c *call) error {
	member := c.Args[3]
	source, exists, err := getObject[*value.Set](c, c.Key(1))
	switch {
	case err != nil:
		return err
	case !exists:
		return c.ReplyFlag(false) // whatever the destination holds
	}
	destination, err := readCollectionAt[value.Set](c, c.Key(2))
	if err != nil {
		return err
	}
	found := source.Has(member)
	if !found || source == destination {
		return c.ReplyFlag(found)
	}
	err = editCollection(c, "srem", func(set *value.Set) (effect, error) {
		set.Delete(member)
		return effectOnKey(c, "SREM", member), nil
	})
	if err != nil {
		return err
	}
	return editCollectionAt(c, c.Key(2), "sadd", func(set *value.Set) (effect, error) {
		c.Out.Int(1)
		added := set.Add(member)
		if !added {
			return nil, nil
		}
		return effect{[]byte("SADD"), c.Args[2], member}, nil
	})
}

func setScan(c *call) error {
	return scanCollection(c, scansMembers, func(set *value.Set, cursor uint64, options scanOptions, found *bulkList) uint64 {
		return set.Scan(cursor, options.count, func(member []byte) {
			if matches(options.pattern, member) {
				found.add(member)
			}
		})
	})
}
