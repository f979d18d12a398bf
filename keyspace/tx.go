package keyspace

import (
	"math/bits"
	"sync/atomic"
	"time"

	"github.com/cellserver/cellserver/internal/table"
	"github.com/cellserver/cellserver/internal/util/invariants"
	"github.com/cellserver/cellserver/internal/util/lockorder"
)

// A Tx runs transactions, one after another, for one goroutine:
//
//	tx.Begin(key.Shard())
//	... read and write ...
//	tx.Commit()
//	... more transactions ...
//	tx.Release()
//
// The transactions up to a Release share one reading of the clock, and keep
// exclusive ones waiting, so Release before any I/O.
type Tx struct {
	// DB is the database in use. It may change within a transaction.
	DB int
	// Origin says who makes the changes, for [Keyspace.Observe].
	Origin any
	// Replaying marks the Tx that repeats a primary's changes, for which nothing has expired.
	Replaying bool
	// NoTouch keeps reads from counting as a use of their keys.
	NoTouch bool
	// Hits and Misses count the lookups that found a key, and those that did not.
	Hits, Misses int64
	// Writes counts the changes that the caller has made, so not expiry or eviction.
	Writes int64

	ks      *Keyspace
	mode    gateMode
	locked  Shards
	stale   bool // the clock must be read again
	now     int64
	horizon int64 // expiry times before this millisecond have passed
	effects effectBuffer
	debts   []debt
	// The key that was last found or prefetched is often used next, and need not be searched for twice.
	found     table.Hint
	logged    int
	arrivals  []line // that this transaction may have brought something for
	announced bool   // since Release
	pausing   bool   // likewise
	// These are read with the clock.
	tick      uint32
	eviction  *eviction
	victim    []byte
	evictions int // by MakeRoom, since Release
	// added is the bytes written since MakeRoom last left memory over its bound, which it did if behind.
	added    int64
	behind   bool
	prepared *textCopy // by PrepareCopy, since Release
	digits   [20]byte  // a limiter's state, when it is read as a string
	// trial is nil outside a trial, whose memory then waits in spareTrial.
	trial, spareTrial *trial

	prefetcher table.Prefetcher
}

// NewTx returns a Tx for database 0.
func (ks *Keyspace) NewTx() *Tx { return &Tx{ks: ks} }

// Begin locks shards, in index order so that transactions cannot deadlock.
func (tx *Tx) Begin(shards Shards) {
	tx.enter(shared, true)
	if shards != 0 {
		lockorder.Take[lockorder.Shards]()
	}
	tx.locked = shards
	var latest int64
	for rest := shards; rest != 0; rest &= rest - 1 {
		s := tx.firstShard(rest)
		if hasSeveralCores {
			s.lockEagerly()
		} else {
			s.Lock()
		}
		latest = max(latest, s.now)
	}
	// A later time in a shard means that someone read the clock after we did and
	// got here first. A key must not see time run backwards.
	if tx.stale || latest > tx.now {
		tx.readClock()
	}
}

// BeginExclusive waits until no other transaction runs, and begins one that
// may use every key.
func (tx *Tx) BeginExclusive() {
	tx.enter(exclusive, true)
	tx.readClock()
}

// Exclusively runs do in an exclusive transaction: the one in progress, or else
// one of its own.
func (tx *Tx) Exclusively(do func()) {
	if tx.mode != exclusive {
		tx.BeginExclusive()
		defer tx.Release()
	}
	do()
}

// Enter does the waiting of the Begin or BeginExclusive that follows, but gives
// up if the keyspace is or becomes busy. See [Keyspace.SetBusy].
func (tx *Tx) Enter(exclusively bool) bool {
	if exclusively {
		return tx.enter(exclusive, false)
	}
	if tx.mode == shared {
		return true
	}
	return tx.enter(shared, false)
}

func (tx *Tx) enter(mode gateMode, patient bool) bool {
	if tx.mode == mode {
		return true
	}
	if tx.mode != outside {
		tx.Release()
	}
	lockorder.Take[lockorder.Gate]()
	entered := tx.ks.gate.enter(mode, patient)
	if !entered {
		lockorder.Drop[lockorder.Gate]()
		return false
	}
	tx.mode, tx.stale = mode, true
	return true
}

// Commit hands the effects on as one unit and unlocks. Only a trial is ever rolled
// back: validate first, then write. One that has not been ended is kept.
func (tx *Tx) Commit() {
	if tx.trial != nil {
		tx.EndTrial(true)
	}
	tx.Restate()
	if tx.effects.Count > 0 || tx.effects.Messages != nil {
		tx.handOverEffects()
	}
	if invariants.Enabled {
		tx.verify()
	}
	if tx.locked != 0 {
		lockorder.Drop[lockorder.Shards]()
	}
	for ; tx.locked != 0; tx.locked &= tx.locked - 1 {
		s := tx.firstShard(tx.locked)
		s.now = tx.now
		s.Unlock()
	}
}

// Logged counts this Tx's transactions that have gone to the sink of [Tx.SetSink].
func (tx *Tx) Logged() int { return tx.logged }

// ForgetTime makes the next transaction read the clock. Call it after one that
// may have been slow.
func (tx *Tx) ForgetTime() { tx.stale = true }

// Release commits any open transaction and lets exclusive ones run.
func (tx *Tx) Release() {
	tx.Commit()
	if tx.mode != outside {
		lockorder.Drop[lockorder.Gate]()
	}
	tx.evictions, tx.arrivals, tx.pausing = 0, nil, false
	tx.dropPrepared()
	tx.ks.gate.leave(tx.mode)
	tx.mode = outside
	if tx.announced {
		tx.deliverEvents()
	}
}

func (tx *Tx) firstShard(set Shards) *shard {
	return &tx.ks.shards[bits.TrailingZeros64(uint64(set))%shardCount]
}

// shard returns a shard that the transaction must have locked.
func (tx *Tx) shard(index uint8) *shard {
	if tx.locked&(1<<index) == 0 && tx.mode != exclusive {
		panic("keyspace: a key is used whose shard is not locked")
	}
	return &tx.ks.shards[index%shardCount]
}

// table returns the part of the database in use that lies in a locked shard, or nil.
func (tx *Tx) table(index uint8) *table.Table { return tx.tableSlot(tx.DB, index).Load() }

func (tx *Tx) tableSlot(db int, index uint8) *atomic.Pointer[table.Table] {
	tx.shard(index)
	return &tx.ks.databases[db][index%shardCount]
}

func (tx *Tx) readClock() {
	tx.now, tx.stale = tx.ks.clock.Now(), false
	tx.horizon = tx.NowMillis()
	tx.tick, tx.eviction = uint32(tx.now/int64(usageTick))&usageMask, tx.ks.eviction.Load()
	switch {
	case tx.ks.loading || tx.Replaying:
		tx.horizon = 0
	case tx.ks.clock.Frozen():
		// As in Redis, a key outlives the millisecond of its expiry. On a
		// stopped clock that millisecond would never end.
		tx.horizon++
	}
}

// SetLoading begins or ends a load. Meanwhile there are no effects, and nothing
// expires, because a later record may lift the expiry. At the end, the keys that
// have expired are removed. It needs an exclusive transaction.
func (tx *Tx) SetLoading(loading bool) {
	tx.Commit()
	tx.ks.loading = loading
	tx.ks.noteListeners()
	tx.ReclaimAll()
}

// Now is the transaction's time, in nanoseconds since 1970.
func (tx *Tx) Now() int64 { return tx.now }

// NowMillis is Now in the unit of expiry times.
func (tx *Tx) NowMillis() int64 { return tx.now / int64(time.Millisecond) }
