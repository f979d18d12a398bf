package keyspace

import (
	"github.com/cellserver/cellserver/internal/table"
	"github.com/cellserver/cellserver/internal/util/prefetch"
)

// Prefetch starts to load the given keys' memory, so that the transactions
// that follow do not wait for it one by one. It takes no lock.
func (tx *Tx) Prefetch(keys []Key) {
	db := &tx.ks.databases[tx.DB]
	for _, key := range keys {
		if t := db[key.shard()].Load(); t != nil {
			tx.prefetcher.Add(t, key.hash)
		}
	}
	tx.prefetcher.Finish()
}

// PrefetchObjects goes on from Prefetch to the contents of small objects, if the first key holds one and so the
// others are likely to. It is called inside a transaction, and leaves out the keys whose shards are in use elsewhere.
func (tx *Tx) PrefetchObjects(keys []Key) {
	for hop := range table.Hops {
		tx.addresses = tx.addresses[:0]
		for _, key := range keys {
			tx.noteHop(key, hop)
			if len(tx.addresses) == 0 {
				return
			}
		}
		prefetch.Lines(tx.addresses) // all at once, since a lock waits for the loads before it
	}
}

func (tx *Tx) noteHop(key Key, hop table.Hop) {
	if tx.lacks(key.Shard()) != 0 {
		s := tx.firstShard(key.Shard())
		locked := s.TryLock()
		if !locked {
			return
		}
		defer s.Unlock()
	}
	t := tx.ks.databases[tx.DB][key.shard()].Load()
	if t == nil {
		return
	}
	if rec := t.Find(key.hash, key.name); rec.Found() {
		tx.addresses = t.AppendHop(tx.addresses, rec, hop)
	}
}
