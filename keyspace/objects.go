package keyspace

import (
	"github.com/cellserver/cellserver/internal/table"
	"github.com/cellserver/cellserver/internal/value"
)

// Objects visits the keys of every database that hold an object, and reports
// whether it saw them all. It locks one shard at a time, so call it between
// transactions. Short keys with short strings cost it nothing; of the others, it
// looks at no more than limit. visit must not use the Tx, or keep its arguments.
func (tx *Tx) Objects(limit int, visit func(db int, name []byte, object value.Object)) (complete bool) {
	complete = true
	for i := range uint8(shardCount) {
		tx.Begin(1 << i)
		left := limit / shardCount
		for db := range tx.ks.databases {
			t := tx.tableSlot(db, i).Load()
			if t == nil {
				continue
			}
			boxes := t.Objects(left, func(rec table.Record) {
				if _, object := t.Contents(rec); !tx.hasExpired(rec) {
					visit(db, t.Key(rec), object)
				}
			})
			complete = complete && boxes <= left
			left = max(left-boxes, 0)
		}
		tx.Commit()
	}
	return complete
}
