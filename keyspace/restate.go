package keyspace

import (
	"bytes"
	"math"
	"slices"
	"strconv"

	"github.com/cellserver/cellserver/internal/rdb"
	"github.com/cellserver/cellserver/internal/value"
)

// maxArgument is the longest that a server takes in a command.
const maxArgument = 512 << 20

// A debt is a change whose effect the caller has yet to emit. One that is still
// open at the end of the transaction is settled by passing on the whole key.
type debt struct {
	db      int
	key     Key
	wholeDB bool
}

func (tx *Tx) owe(d debt) {
	if tx.ks.emitting {
		tx.debts = append(tx.debts, d)
	}
}

// settle closes the debts that an effect can be for: one for a whole database, and
// those whose key is any of its words. Whether the effect is right, only a test can tell.
func (tx *Tx) settle(effect [][]byte) {
	tx.debts = slices.DeleteFunc(tx.debts, func(d debt) bool {
		return d.wholeDB || slices.ContainsFunc(effect[1:], func(word []byte) bool { return bytes.Equal(word, d.key.name) })
	})
}

// Restate emits the whole state of each key that has changed without an effect,
// and reports whether there was one. [Tx.Commit] does so too. Suspects are keys
// of the database in use that a change may have left half done: they are restated
// in any case, and an object that cannot be read back is deleted.
func (tx *Tx) Restate(suspects ...Key) (owed bool) {
	if len(tx.debts)+len(suspects) == 0 {
		return false
	}
	return tx.restate(suspects)
}

func (tx *Tx) restate(suspects []Key) (owed bool) {
	defer func(db int) { tx.DB = db }(tx.DB)
	debts := tx.debts
	tx.debts, owed = nil, len(debts) > 0
	for _, key := range suspects {
		if tx.mode == exclusive || tx.locked&key.Shard() != 0 {
			debts = append(debts, debt{db: tx.DB, key: key})
		}
	}
	for _, d := range debts {
		tx.DB = d.db
		if d.wholeDB {
			tx.restateDB()
		} else {
			tx.restateKey(d.key)
		}
	}
	return owed
}

func (tx *Tx) restateDB() {
	tx.Emit([]byte("FLUSHDB"))
	var names [][]byte
	tx.Keys(func(name []byte) { names = append(names, bytes.Clone(name)) })
	for _, name := range names {
		tx.restateKey(tx.ks.Key(name))
	}
}

func (tx *Tx) restateKey(key Key) {
	v := tx.Get(key)
	switch {
	case !v.Exists:
		tx.emitKey("DEL", key.name)
		return
	case v.Object == nil:
		tx.SetString(key, bytes.Clone(v.Text), v.Expiry)
		return
	}
	// Memory takes what was read back, so that it holds just what a replica will.
	payload, object := readBack(v.Object)
	if object == nil || tx.ks.emitting && len(payload) > maxArgument {
		tx.Delete(key)
		return
	}
	tx.SetObject(key, object, v.Expiry)
	tx.Emit([]byte("RESTORE"), key.name, strconv.AppendInt(nil, v.Expiry, 10), payload, []byte("REPLACE"), []byte("ABSTTL"))
}

// readBack encodes and decodes an object. The result is nil if the object is empty or broken.
func readBack(object value.Object) (payload []byte, copied value.Object) {
	defer func() { _ = recover() }()
	payload = rdb.AppendPayload(nil, &rdb.Key{Object: object})
	decoded, err := rdb.DecodePayload(payload, maxArgument, math.MaxInt64)
	if err != nil {
		return nil, nil
	}
	return payload, decoded.Object
}
