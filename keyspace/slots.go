package keyspace

import (
	"github.com/cellserver/cellserver/internal/slot"
	"github.com/cellserver/cellserver/internal/table"
)

// The methods in this file are for a node of a cluster.

// ArrangeBySlot keeps the keys of each slot in one shard, and counts them. Call it before any other method.
func (ks *Keyspace) ArrangeBySlot() {
	ks.bySlot = true
	for i := range ks.shards {
		ks.shards[i].tables.CountsSlots = true
	}
}

// Slot is the key's slot, in a keyspace that is arranged by them.
func (k Key) Slot() int { return int(k.hash >> placeShift % slot.Count) }

func shardOfSlot(slot int) uint8 { return uint8(slot % shardCount) }

// SetForeign names the slots that belong to other nodes. Their keys are left out of walks, do not expire,
// are not evicted, and cause no events. It needs an exclusive transaction.
func (tx *Tx) SetForeign(slots slot.Set) {
	tx.ks.foreign = &slots
	if slots.IsEmpty() {
		tx.ks.foreign = nil
	}
}

func (tx *Tx) isForeign(name []byte) bool {
	return tx.ks.foreign != nil && tx.ks.foreign.Has(slot.Of(name))
}

// isVisible is true of the keys that a walk is to find.
func (tx *Tx) isVisible(t *table.Table, rec table.Record) bool {
	return !tx.hasExpired(rec) && !tx.isForeign(t.Key(rec))
}

// CountInSlot includes keys that have expired and are not yet reclaimed. Like KeysInSlot, it needs AllShards.
func (tx *Tx) CountInSlot(slot int) int {
	if t := tx.table(shardOfSlot(slot)); t != nil {
		return t.LenOfSlot(slot)
	}
	return 0
}

// KeysInSlot visits the keys that CountInSlot counts, until visit returns false. It may read one key in 64 of all.
func (tx *Tx) KeysInSlot(wanted int, visit func(name []byte) bool) {
	left := tx.CountInSlot(wanted)
	if left == 0 {
		return
	}
	t := tx.table(shardOfSlot(wanted))
	for rec := range t.All {
		if slot.Of(t.Key(rec)) != wanted {
			continue
		}
		left--
		if !visit(t.Key(rec)) || left == 0 {
			return
		}
	}
}

// RemoveForeign deletes the keys of foreign slots, a few at a time. It goes on while may returns true,
// which is asked inside each of the transactions, and reports whether it came to the end. Hold no lock.
func (tx *Tx) RemoveForeign(may func() bool) (done bool) {
	defer tx.Release()
	work := pacer{tx: tx}
	for index := range uint8(shardCount) {
		for pos, more := uint32(0), true; more; more = pos != 0 {
			tx.Begin(1 << index)
			if !may() {
				return false
			}
			var effort int
			pos, effort = tx.removeSomeForeign(index, pos)
			tx.Release()
			work.did(effort)
		}
	}
	return true
}

func (tx *Tx) removeSomeForeign(index uint8, pos uint32) (next uint32, effort int) {
	const effortPerStep = 1024
	t := tx.table(index)
	if t == nil || pos == 0 && !tx.hasForeign(t, index) {
		return 0, 1
	}
	var names []string
	for more := true; more; more = pos != 0 && effort < effortPerStep {
		pos = t.Scan(pos, func(rec table.Record) {
			effort++
			if tx.isForeign(t.Key(rec)) {
				effort += removalCost
				names = append(names, string(t.Key(rec)))
			}
		})
	}
	for _, name := range names {
		key := tx.ks.Key([]byte(name))
		tx.emitKey("DEL", key.name)
		tx.noteChangeBy(nil, tx.shard(index), key.name)
		t.Remove(t.Find(key.hash, key.name))
	}
	return pos, effort
}

func (tx *Tx) hasForeign(t *table.Table, index uint8) bool {
	for n := int(index); n < slot.Count && tx.ks.foreign != nil; n += table.SlotStride {
		if tx.ks.foreign.Has(n) && t.LenOfSlot(n) > 0 {
			return true
		}
	}
	return false
}

// firstVisibleKey stands in for a random one when nearly all are foreign.
func (tx *Tx) firstVisibleKey() (name []byte, ok bool) {
	for t := range tx.tables {
		for rec := range t.All {
			if tx.isVisible(t, rec) {
				return t.Key(rec), true
			}
		}
	}
	return nil, false
}
