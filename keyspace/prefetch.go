package keyspace

import "github.com/cellserver/cellserver/internal/table"

// Prefetch starts to load the given keys' memory, so that the transactions
// that follow do not wait for it one by one. It takes no lock.
func (tx *Tx) Prefetch(keys []Key) {
	for _, key := range keys {
		tx.Expect(key)
	}
	tx.prefetcher.Finish()
}

// Expect is Prefetch in steps, which overlap with other work. Call it for each key as soon as that is known,
// then [Tx.NextExpected] before each key's turn, and [Tx.ForgetExpected] at the end.
func (tx *Tx) Expect(key Key) {
	tx.prefetcher.Add(tx.ks.databases[tx.DB][key.shard()].Load(), key.hash)
}

// NextExpected says that the next key's turn has come.
func (tx *Tx) NextExpected() { tx.foundHash, tx.foundAt = tx.prefetcher.Next() }

// ForgetExpected ends a run of expected keys.
func (tx *Tx) ForgetExpected() { tx.prefetcher.Reset() }

// PrefetchObjects goes on from the next few expected keys to the contents of their small objects. Call it
// in each transaction on such an object. It leaves out the keys whose shards are in use elsewhere.
func (tx *Tx) PrefetchObjects() {
	for hop := range table.Hops {
		for l := tx.prefetcher.NextFor(hop); l != nil; l = tx.prefetcher.NextFor(hop) {
			tx.hop(l, hop)
		}
	}
}

func (tx *Tx) hop(l *table.Lookup, hop table.Hop) {
	key := Key{hash: l.Hash}
	if tx.lacks(key.Shard()) != 0 {
		s := tx.firstShard(key.Shard())
		locked := s.TryLock()
		if !locked {
			return
		}
		defer s.Unlock()
	}
	if t := tx.ks.databases[tx.DB][key.shard()].Load(); t != nil {
		t.Hop(l, hop)
	}
}
