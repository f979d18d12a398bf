package keyspace

import (
	"math"
	"math/rand/v2"
	"strings"

	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/keyspace/internal/table"
)

type evictionOrder uint8

const (
	noEviction evictionOrder = iota
	leastRecentlyUsed
	leastRecentlyModified
	leastFrequentlyUsed
	soonestExpiring
	atRandom
)

type eviction struct {
	config.Memory
	limit        int64
	order        evictionOrder
	onlyExpiring bool
}

// SetBounds applies maxmemory and its policy to the transactions that follow.
func (ks *Keyspace) SetBounds(settings config.Memory) {
	among, order, _ := strings.Cut(settings.Policy, "-")
	e := &eviction{Memory: settings, limit: settings.Cap(), onlyExpiring: among == "volatile"}
	e.order = map[string]evictionOrder{
		"lru": leastRecentlyUsed, "lrm": leastRecentlyModified, "lfu": leastFrequentlyUsed, "ttl": soonestExpiring, "random": atRandom,
	}[order]
	if e.limit == 0 {
		e.limit = math.MaxInt64
	}
	ks.eviction.Store(e)
}

// Used is the bytes that all keys and values take, which is what maxmemory bounds.
func (ks *Keyspace) Used() int64 { return ks.used.Load() }

// Evicted counts the keys evicted since the start.
func (ks *Keyspace) Evicted() int64 { return ks.evicted.Load() }

// MakeRoom evicts keys until memory is within its bound, and reports whether it
// is. Call it between transactions.
func (tx *Tx) MakeRoom() bool {
	e := tx.ks.eviction.Load()
	if tx.ks.used.Load() <= e.limit {
		return true
	}
	return tx.evict(e)
}

func (tx *Tx) evict(e *eviction) bool {
	if e.order == noEviction {
		return false
	}
	defer func(db int) { tx.DB = db }(tx.DB)
	for evicted := 1; tx.ks.used.Load() > e.limit; evicted++ {
		entered := tx.Enter(false)
		if !entered || tx.ks.loading || tx.ks.following {
			return true // the caller is about to meet the same obstacle, or obeys a primary
		}
		if !tx.chooseVictim(e) {
			return false
		}
		key := tx.ks.Key(tx.victim)
		tx.Begin(key.Shard())
		if t, rec := tx.find(key); rec.Found() && (!e.onlyExpiring || rec.Expiry() != NoExpiry) {
			tx.emitKey("DEL", key.name)
			tx.noteChangeBy(nil, tx.shard(key.shard()), key.name)
			t.Remove(rec)
			tx.ks.evicted.Add(1)
		}
		tx.Commit()
		if evicted%removalsPerRest == 0 {
			tx.Release() // lets exclusive transactions in, and the clock move
		}
	}
	return true
}

// chooseVictim sets tx.victim and tx.DB to the best of a few keys. They come from
// different shards, since one may hold just a few large values.
func (tx *Tx) chooseVictim(e *eviction) bool {
	best, wanted := int64(math.MinInt64), e.Samples
	if e.order == atRandom {
		wanted = 1
	}
	index, step := rand.Uint32(), rand.Uint32()|1 // an odd step visits every shard
	for barren := 0; wanted > 0 && barren < shardCount; index += step {
		tx.Begin(1 << (index % shardCount))
		db, t, rec := tx.sample(uint8(index%shardCount), e.onlyExpiring)
		barren++
		if rec.Found() {
			barren, wanted = 0, wanted-1
			if score := tx.expendability(e.order, rec); score > best {
				best, tx.DB, tx.victim = score, db, append(tx.victim[:0], t.Key(rec)...)
			}
		}
		tx.Commit()
	}
	return best != math.MinInt64
}

func (tx *Tx) expendability(order evictionOrder, rec table.Record) int64 {
	switch {
	case tx.hasExpired(rec):
		return math.MaxInt64
	case order == leastFrequentlyUsed:
		return -tx.frequency(rec)
	case order == soonestExpiring:
		return -rec.Expiry()
	}
	return int64(tx.idle(rec))
}

// sample picks a key of any database in the shard.
func (tx *Tx) sample(index uint8, onlyExpiring bool) (db int, t *table.Table, rec table.Record) {
	candidates := (*table.Table).Len
	if onlyExpiring {
		candidates = (*table.Table).Expiring
	}
	total := 0
	for i := range tx.ks.databases {
		other := tx.tableSlot(i, index).Load()
		if other == nil || candidates(other) == 0 {
			continue
		}
		total += candidates(other)
		if rand.IntN(total) < candidates(other) {
			db, t = i, other
		}
	}
	switch {
	case t == nil:
	case onlyExpiring:
		rec = t.AnyExpiring()
	default:
		rec = t.Nth(rand.IntN(t.Len()))
	}
	return db, t, rec
}
