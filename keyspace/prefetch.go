package keyspace

import (
	"github.com/cellserver/cellserver/internal/table"
)

// Prefetch starts to load the given keys' memory, so that the transactions
// that follow do not wait for it one by one. It takes no lock.
func (tx *Tx) Prefetch(keys []Key) {
	tx.prefetcher.Reset()
	db := &tx.ks.databases[tx.DB]
	for _, key := range keys {
		tx.prefetcher.Add(db[key.shard()].Load(), key.hash)
	}
	tx.prefetcher.Finish()
}

// NextPrefetched says that it is the turn of the next of those keys, which then need not be searched for.
func (tx *Tx) NextPrefetched() {
	if hint := tx.prefetcher.Next(); hint.HasPlace() { // a small table leaves none, and the key may be the last one again
		tx.found = hint
	}
}

// PrefetchObjects goes on from Prefetch to the contents of small objects, if the key whose turn it is holds one and so the
// later ones are likely to. It is called inside a transaction, and leaves out the keys whose shards are in use elsewhere.
func (tx *Tx) PrefetchObjects() {
	const most = 32 // whose memory fits in the processor's nearest cache
	hints := tx.prefetcher.Ahead(most)
	if len(hints) < 2 {
		return
	}
	for hop := range table.Hops {
		found := tx.addHop(&hints[0], hop)
		if !found {
			return
		}
		for i := range hints[1:] {
			tx.addHop(&hints[1+i], hop)
		}
		tx.prefetcher.Load() // all at once, since a lock waits for the loads before it
	}
}

func (tx *Tx) addHop(hint *table.Hint, hop table.Hop) (found bool) {
	key := Key{hash: hint.Hash}
	if tx.lacks(key.Shard()) != 0 {
		s := tx.firstShard(key.Shard())
		locked := s.TryLock()
		if !locked {
			return false
		}
		defer s.Unlock()
	}
	t := tx.ks.databases[tx.DB][key.shard()].Load()
	return t != nil && tx.prefetcher.AddHop(t, hint, hop)
}
