package keyspace

import "github.com/cellserver/cellserver/internal/util/lockorder"

// Extend locks more shards, and reports whether the transaction stayed one. If waiting for
// one of them could deadlock, the transaction commits and begins again with them all.
func (tx *Tx) Extend(shards Shards) (unbroken bool) {
	for missing := tx.lacks(shards); missing != 0; missing &= missing - 1 {
		s := tx.lockFirst(missing)
		if s == nil {
			all := tx.locked | shards
			tx.Commit()
			tx.Begin(all)
			return false
		}
		tx.holdFirst(missing)
		if s.now > tx.now {
			tx.readClock()
		}
	}
	return true
}

// TryExtend is Extend that never commits, and keeps the transaction's time. It fails if waiting could
// deadlock, or if a shard has seen a later time. Some of the shards may then have been added.
func (tx *Tx) TryExtend(shards Shards) bool {
	for missing := tx.lacks(shards); missing != 0; missing &= missing - 1 {
		s := tx.lockFirst(missing)
		if s == nil {
			return false
		}
		if s.now > tx.now {
			s.Unlock() // now, since Commit would set its time back
			return false
		}
		tx.holdFirst(missing)
	}
	return true
}

func (tx *Tx) lacks(shards Shards) Shards {
	if tx.mode == exclusive {
		return 0
	}
	return shards &^ tx.locked
}

// lockFirst returns the first of some shards, locked, or nil. It waits only for one that comes after all that are held.
func (tx *Tx) lockFirst(shards Shards) *shard {
	s := tx.firstShard(shards)
	if shards&-shards > tx.locked {
		s.Lock()
		return s
	}
	locked := s.TryLock()
	if !locked {
		return nil
	}
	return s
}

// holdFirst makes the shard of lockFirst a part of the transaction.
func (tx *Tx) holdFirst(shards Shards) {
	if tx.locked == 0 {
		lockorder.Take[lockorder.Shards]()
	}
	tx.locked |= shards & -shards
}
