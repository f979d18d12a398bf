package keyspace

import (
	"time"

	"github.com/cellserver/cellserver/internal/table"
	"github.com/cellserver/cellserver/internal/value"
)

const (
	// maxSparedDraws take a millisecond or two, and all but surely find one key in a thousand.
	maxSparedDraws = 10_000
	searchRest     = 100 * time.Millisecond
)

// SpareFromEviction names the strings that are never evicted. Call it before the first transaction.
func (ks *Keyspace) SpareFromEviction(spares func(text []byte, nowMillis int64) bool) {
	ks.spares = spares
}

func (tx *Tx) isSpared(e *eviction, t *table.Table, rec table.Record) bool {
	if rec.FullAt() != 0 {
		return false
	}
	text, object := t.Contents(rec)
	// Such a key promises to miss nothing, and its expiry does not mean that its user can do without it.
	if _, isSeen := object.(value.Seen); isSeen {
		return e.onlyExpiring && !tx.hasExpired(rec)
	}
	return tx.ks.spares != nil && tx.ks.spares(text, tx.NowMillis())
}

// searchesPast reports whether a search for a victim goes on, when so many draws have all been spared.
// After a long search in vain, those of the next moments are short, since each write would repeat it.
func (ks *Keyspace) searchesPast(draws int) bool {
	if draws == maxSparedDraws {
		ks.searchedInVain.Store(new(time.Now()))
	}
	last := ks.searchedInVain.Load()
	return draws < maxSparedDraws && (last == nil || time.Since(*last) > searchRest)
}
