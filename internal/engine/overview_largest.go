package engine

import (
	"cmp"
	"slices"

	"github.com/cellserver/cellserver/internal/limit/top"
	"github.com/cellserver/cellserver/internal/overview"
	"github.com/cellserver/cellserver/internal/value"
	"github.com/cellserver/cellserver/keyspace"
)

const (
	// shownKeys is how many are listed of each type.
	shownKeys = 100
	// searchedKeys is how many keys are looked at in search of them.
	searchedKeys = 1 << 18
)

// listLargestKeys fills in all the lists from one walk.
func listLargestKeys(tx *keyspace.Tx, maxFilterSize int64, data *overview.Data) {
	var filters ranking[overview.Filter]
	var seenKeys ranking[overview.SeenKey]
	complete := tx.Objects(searchedKeys, func(db int, name []byte, object value.Object) {
		switch object := object.(type) {
		case value.Filter:
			filters.offer(db, name, object.Size(), func(key string) overview.Filter { return describeFilter(db, key, object.Filter, maxFilterSize) })
		case value.Seen:
			seenKeys.offer(db, name, object.Memory(), func(key string) overview.SeenKey { return describeSeen(db, key, object, tx.Now()) })
		}
	})
	data.Filters, data.MoreFilters = filters.descriptions(), filters.more || !complete
	data.SeenKeys, data.MoreSeenKeys = seenKeys.descriptions(), seenKeys.more || !complete
}

// A ranking keeps the descriptions of the largest keys that it is offered, largest first.
type ranking[T any] struct {
	largest []ranked[T]
	more    bool
}

type ranked[T any] struct {
	size        int64
	key         string
	db          int
	description T
}

// offer calls describe only for a key that gets a place.
func (r *ranking[T]) offer(db int, name []byte, size int64, describe func(key string) T) {
	if len(r.largest) == shownKeys {
		r.more = true
		if size <= r.largest[shownKeys-1].size {
			return
		}
		r.largest = r.largest[:shownKeys-1]
	}
	key := shortKeyText(name)
	entry := ranked[T]{size, key, db, describe(key)}
	at, _ := slices.BinarySearchFunc(r.largest, entry, func(a, b ranked[T]) int {
		return cmp.Or(cmp.Compare(b.size, a.size), cmp.Compare(a.key, b.key), cmp.Compare(a.db, b.db))
	})
	r.largest = slices.Insert(r.largest, at, entry)
}

func (r *ranking[T]) descriptions() (all []T) {
	for _, entry := range r.largest {
		all = append(all, entry.description)
	}
	return all
}

func shortKeyText(name []byte) string {
	start, cut := top.Shorten(name)
	return overview.KeyText(string(start), cut)
}
