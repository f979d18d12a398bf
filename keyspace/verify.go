package keyspace

import (
	"bytes"

	"github.com/cellserver/cellserver/internal/rdb"
	"github.com/cellserver/cellserver/internal/table"
	"github.com/cellserver/cellserver/internal/util/invariants"
	"github.com/cellserver/cellserver/internal/value"
)

// verify checks the shape and the memory accounting of what the transaction has
// locked. It is for a build with -tags invariants.
func (tx *Tx) verify() {
	held := tx.locked
	if tx.mode == exclusive {
		held = AllShards
	}
	for index := range uint8(shardCount) {
		if s := &tx.ks.shards[index]; held&(1<<index) != 0 && s.changes >= s.verifyAt {
			keys := tx.ks.verifyShard(index)
			const keysPerChange = 16 // keeps the cost of a change constant
			s.verifyAt = s.changes + 1 + int64(keys/keysPerChange)
		}
	}
	if held == AllShards {
		tx.ks.verifyTotal()
	}
}

func (ks *Keyspace) verifyShard(index uint8) (keys int) {
	for db := range ks.databases {
		if t := ks.databases[db][index].Load(); t != nil {
			keys += t.Len()
			if err := t.Verify(); err != nil {
				invariants.Fail("in database %d: %v", db, err)
			}
		}
	}
	return keys
}

func (ks *Keyspace) verifyTotal() {
	err := ks.usage.Verify(func(visit func(*table.Table) bool) {
		for db := range ks.databases {
			for index := range shardCount {
				if t := ks.databases[db][index].Load(); t != nil && !visit(t) {
					return
				}
			}
		}
	})
	if err != nil {
		invariants.Fail("%v", err)
	}
}

// verifySaved checks that a trial can undo a change to a key.
func (tx *Tx) verifySaved(name []byte) {
	if tr := tx.trial; tr != nil && !tr.hasSaved(tx.DB, tx.ks.Key(name), len(tr.keys)) {
		invariants.Fail("a trial changed %q without saving it", string(name))
	}
}

// verifiedChange checks that a change which reports none has made none. It may
// leave the object empty, for the caller to delete.
func verifiedChange(object value.Object, change func() bool) func() bool {
	const small = 1 << 10 // keeps the cost of a change constant
	if object.Memory() > small {
		return change
	}
	encode := func() []byte { return rdb.AppendPayload(nil, &rdb.Key{Object: object}) }
	return func() bool {
		before := encode()
		changed := change()
		if !changed && !object.Empty() && !bytes.Equal(before, encode()) {
			invariants.Fail("a %s was changed, and the change was not reported", object.Type())
		}
		return changed
	}
}
