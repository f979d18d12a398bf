package keyspace

import (
	"math/rand/v2"
	"slices"

	"github.com/cellserver/cellserver/internal/table"
)

// A census is how a shard's keys were lately spread over its databases. With it,
// picking a key at random does not look at every database.
type census struct {
	// upTo[i] counts the keys of databases[i] and those before it.
	databases, upTo []int
	usesLeft        int
}

// sample picks a key of any database in a locked shard.
func (tx *Tx) sample(index uint8, onlyExpiring bool) (db int, t *table.Table, rec table.Record) {
	s := tx.shard(index)
	candidates, total := (*table.Table).Len, s.tables.Keys
	if onlyExpiring {
		candidates, total = (*table.Table).Expiring, s.tables.Expiring
	}
	if total == 0 {
		return 0, nil, rec
	}
	c := &s.census
	for t == nil || candidates(t) == 0 {
		if c.usesLeft == 0 {
			tx.takeCensus(index, candidates)
		}
		c.usesLeft--
		at, _ := slices.BinarySearch(c.upTo, 1+rand.IntN(c.upTo[len(c.upTo)-1]))
		db = c.databases[at]
		t = tx.tableSlot(db, index).Load()
	}
	if onlyExpiring {
		return db, t, t.AnyExpiring()
	}
	return db, t, t.Nth(rand.IntN(t.Len()))
}

func (tx *Tx) takeCensus(index uint8, candidates func(*table.Table) int) {
	c := &tx.shard(index).census
	c.databases, c.upTo = c.databases[:0], c.upTo[:0]
	total := 0
	for db := range tx.ks.databases {
		if t := tx.tableSlot(db, index).Load(); t != nil && candidates(t) > 0 {
			total += candidates(t)
			c.databases, c.upTo = append(c.databases, db), append(c.upTo, total)
		}
	}
	// So many uses that each bears a constant part of this work.
	c.usesLeft = 1 + len(tx.ks.databases)/4
}
