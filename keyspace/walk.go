package keyspace

import (
	"math/rand/v2"

	"github.com/cellserver/cellserver/internal/table"
)

// The methods in this file look at the whole database in use, and need AllShards.
// A visit function must not use the Tx, or keep the name.

// Scan visits about count keys from cursor on, and returns the next cursor: 0
// at the end. A full pass visits each key that exists throughout exactly once.
// Cursors stay below 2^38, so clients that hold them in a double are safe.
func (tx *Tx) Scan(cursor uint64, count int64, visit func(name []byte, v Value)) uint64 {
	pos := uint32(cursor)
	for index := cursor >> 32; index < shardCount; index, pos = index+1, 0 {
		t := tx.table(uint8(index))
		for more := t != nil && t.Len() > 0; more; more = pos != 0 {
			if count <= 0 {
				return index<<32 | uint64(pos)
			}
			pos = t.Scan(pos, func(rec table.Record) {
				count--
				if tx.isVisible(t, rec) {
					visit(t.Key(rec), tx.value(t, rec))
				}
			})
		}
	}
	return 0
}

// Keys visits every key.
func (tx *Tx) Keys(visit func(name []byte)) {
	for t := range tx.tables {
		for rec := range t.All {
			if tx.isVisible(t, rec) {
				visit(t.Key(rec))
			}
		}
	}
}

// RandomKey picks a key, each with the same chance. The name is valid until the
// Tx is next used.
func (tx *Tx) RandomKey() (name []byte, ok bool) {
	const mostTries = 100 // on a replica or in a pause, all may have expired, and stay
	for total, tries := tx.Stats().Keys, 0; total > 0 && tries < mostTries; {
		n := rand.IntN(total)
		for t := range tx.tables {
			if n >= t.Len() {
				n -= t.Len()
				continue
			}
			rec := t.Nth(n)
			if tx.isVisible(t, rec) {
				return t.Key(rec), true
			}
			if tx.keepsKeys() || tx.isForeign(t.Key(rec)) {
				tries++
			} else {
				tx.find(tx.ks.Key(t.Key(rec))) // removes it
				total--
			}
			break
		}
	}
	if tx.ks.foreign != nil {
		return tx.firstVisibleKey()
	}
	return nil, false
}

// Stats describe the database in use.
type Stats struct {
	// Keys and Expiring include keys that have expired and are not yet reclaimed.
	Keys, Expiring int
}

// Stats adds up the shards.
func (tx *Tx) Stats() (stats Stats) {
	for t := range tx.tables {
		stats.Keys += t.Len()
		stats.Expiring += t.Expiring()
	}
	return stats
}

// AverageTTL estimates, from a sample, how many milliseconds the keys that
// expire have left.
func (tx *Tx) AverageTTL() int64 {
	const samplesPerShard, shardsInAllDatabases = 4, 16 * shardCount
	var sum, count float64
	shardsLeft := max(shardsInAllDatabases/len(tx.ks.databases), 1)
	for t := range tx.tables {
		if t.Expiring() == 0 || shardsLeft == 0 {
			continue
		}
		shardsLeft--
		for range min(t.Len(), samplesPerShard) {
			if left := t.Nth(rand.IntN(t.Len())).Expiry() - tx.NowMillis(); left > 0 {
				sum, count = sum+float64(left), count+1
			}
		}
	}
	return int64(min(sum/max(count, 1), 1<<62))
}

// Totals counts the changes to keys, and the keys that expired, in all databases
// since the start. Between transactions, it locks one shard at a time.
func (tx *Tx) Totals() (changes, expired int64) {
	locksEach := tx.locked == 0 && tx.mode != exclusive
	for i := range uint8(shardCount) {
		if locksEach {
			tx.Begin(1 << i)
		}
		changes += tx.shard(i).changes
		expired += tx.shard(i).expired
		if locksEach {
			tx.Commit()
		}
	}
	return changes, expired
}

func (tx *Tx) tables(visit func(*table.Table) bool) {
	for i := range uint8(shardCount) {
		if t := tx.table(i); t != nil && !visit(t) {
			return
		}
	}
}
