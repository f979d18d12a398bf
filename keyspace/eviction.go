package keyspace

import (
	"context"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/event"
	"github.com/cellserver/cellserver/internal/table"
)

const noBound = math.MaxInt64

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
		e.limit = noBound
	}
	ks.eviction.Store(e)
}

// Used is the bytes that all keys and values take, which is what maxmemory bounds.
func (ks *Keyspace) Used() int64 { return ks.usage.Bytes() }

// Evicted counts the keys evicted since the start.
func (ks *Keyspace) Evicted() int64 { return ks.evicted.Load() }

// evictionsPerBatch take about as long as a step of background work. They are for all the requests up to a [Tx.Release].
const evictionsPerBatch = workPerRest / evictionCost

// MakeRoom evicts some keys if memory is over its bound, and leaves the rest to
// [Keyspace.Reclaim]. It returns false if there is nothing to evict. Call it
// between transactions, and [Tx.RepayRoom] after the one that follows.
func (tx *Tx) MakeRoom() bool {
	tx.behind = false
	limit := tx.ks.eviction.Load().limit
	return limit == noBound || tx.ks.Used() <= limit || tx.makeRoom()
}

func (tx *Tx) makeRoom() bool {
	if !tx.ks.evicting.Load() {
		for ; tx.evictions < evictionsPerBatch; tx.evictions++ {
			_, outcome := tx.evict()
			if outcome != evictedOne {
				return outcome != nothingToEvict
			}
		}
		tx.ks.wakeEvictor()
	}
	tx.added, tx.behind = 0, true
	return true
}

func (ks *Keyspace) wakeEvictor() {
	wasIdle := ks.evicting.CompareAndSwap(false, true)
	if !wasIdle {
		return
	}
	select {
	case ks.overfull <- struct{}{}:
	default:
		ks.evicting.Store(false) // it is not there yet
	}
}

func (ks *Keyspace) evictInBackground(ctx context.Context) {
	tx := ks.NewTx()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ks.overfull:
			tx.evictBytes(ctx, math.MaxInt64)
			tx.Release()
			ks.evicting.Store(false)
		}
	}
}

// RepayRoom evicts as much as has been written since MakeRoom, if that left memory
// over its bound. So writers cannot outrun eviction, and none pays for another's
// write. Call it between transactions.
func (tx *Tx) RepayRoom() {
	if tx.behind {
		tx.behind = false
		tx.evictBytes(context.Background(), tx.added)
	}
}

// usedIn is for measuring a write, which matters only to RepayRoom.
func (tx *Tx) usedIn(t *table.Table) int64 {
	if !tx.behind {
		return 0
	}
	return t.Used()
}

// evictBytes rests as it goes, and stops early when memory is within its bound.
func (tx *Tx) evictBytes(ctx context.Context, bytes int64) {
	for work := (pacer{tx: tx}); bytes > 0 && ctx.Err() == nil; work.did(evictionCost) {
		freed, outcome := tx.evict()
		if outcome != evictedOne {
			return
		}
		bytes -= freed
	}
}

type evictionOutcome uint8

const (
	evictedOne evictionOutcome = iota // or another transaction removed the victim first
	noNeedToEvict
	nothingToEvict
)

// evict removes one key, if memory is over its bound.
func (tx *Tx) evict() (freed int64, _ evictionOutcome) {
	e := tx.ks.eviction.Load()
	switch {
	case tx.ks.Used() <= e.limit:
		return 0, noNeedToEvict
	case e.order == noEviction:
		return 0, nothingToEvict
	}
	entered := tx.Enter(false)
	if !entered || tx.ks.loading || tx.keepsKeys() {
		return 0, noNeedToEvict // the caller is about to meet the same obstacle, obeys a primary, or is paused
	}
	defer func(db int) { tx.DB = db }(tx.DB)
	chosen := tx.chooseVictim(e)
	if !chosen {
		return 0, nothingToEvict
	}
	key := tx.ks.Key(tx.victim)
	tx.Begin(key.Shard())
	defer tx.Commit()
	if t, rec := tx.find(key); rec.Found() && (!e.onlyExpiring || rec.Expiry() != NoExpiry) && !tx.isSpared(e, t, rec) {
		freed = t.UsedBy(rec)
		tx.emitKey("DEL", key.name)
		tx.noteChangeBy(nil, tx.shard(key.shard()), key.name)
		t.Remove(rec)
		tx.ks.evicted.Add(1)
		tx.Notify(event.Evicted, "evicted", key)
	}
	return freed, evictedOne
}

// chooseVictim sets tx.victim and tx.DB to the best of a few keys. They come from
// different shards, since one may hold just a few large values.
func (tx *Tx) chooseVictim(e *eviction) bool {
	best, wanted := int64(math.MinInt64), e.Samples
	if e.order == atRandom {
		wanted = 1
	}
	index, step := rand.Uint32(), rand.Uint32()|1 // an odd step visits every shard
	sparedDraws := 0
	for barren := 0; wanted > 0 && barren < shardCount; index += step {
		tx.Begin(1 << (index % shardCount))
		db, t, rec := tx.sample(uint8(index%shardCount), e.onlyExpiring)
		barren++
		switch {
		case !rec.Found(), tx.isForeign(t.Key(rec)):
		case tx.isSpared(e, t, rec):
			sparedDraws++
			if best == math.MinInt64 && tx.ks.searchesPast(sparedDraws) {
				barren = 0
			}
		default:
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
