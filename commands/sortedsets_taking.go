package commands

import "github.com/cellserver/cellserver/internal/value"

func sortedSetTakingCommands() []command {
	return append(takingCommands("z", aclSortedSet, "<MIN | MAX>", popManyMembers),
		blockingPopCommand("bzpopmin", fast, aclSortedSet, "the lowest member", popMemberFromAny(false)),
		blockingPopCommand("bzpopmax", fast, aclSortedSet, "the highest member", popMemberFromAny(true)))
}

func popMemberFromAny(highest bool) func(*call) error {
	return func(c *call) error {
		return takingFromAny(c, "zset").run(c, func(keyAt int) error {
			c.Out.Array(3)
			c.Out.Bulk(c.Args[keyAt])
			return takeMembers(c, keyAt, 1, highest, func(z *value.SortedSet, ranks rankSpan) {
				for member, score := range z.Range(ranks.start, ranks.end, highest) {
					c.Out.Bulk(member)
					c.Out.Double(score)
				}
			})
		})
	}
}

func popManyMembers(c *call) error {
	t, err := parseTakingMany(c, "zset", "min", "max")
	if err != nil {
		return err
	}
	return t.run(c, func(keyAt int) error {
		c.Out.Array(2)
		c.Out.Bulk(c.Args[keyAt])
		return takeMembers(c, keyAt, t.count, t.fromBack, func(z *value.SortedSet, ranks rankSpan) {
			replyScored(c, z, ranks, t.fromBack, true)
		})
	})
}

// takeMembers shows members of a sorted set that is not empty, and removes them.
func takeMembers(c *call, keyAt int, count int64, highest bool, show func(*value.SortedSet, rankSpan)) error {
	name := "zpopmin"
	if highest {
		name = "zpopmax"
	}
	return editCollectionAt(c, c.Key(keyAt), name, func(z *value.SortedSet) (effect, error) {
		ranks := rankSpan{0, z.Len()}.limit(0, count, highest)
		show(z, ranks)
		z.RemoveRange(ranks.start, ranks.end)
		return popEffect(c, name, keyAt, ranks.len()), nil
	})
}
