package limit

import (
	"sync/atomic"

	"github.com/cellserver/cellserver/internal/limit/top"
	"github.com/cellserver/cellserver/keyspace"
)

// Totals are what all of a server's deciders have decided since the start.
type Totals struct {
	Allowed, Refused atomic.Int64
	Top              *top.Tracker
}

// NewTotals starts from nothing.
func NewTotals() *Totals { return &Totals{Top: top.New()} }

func (d *Decider) countRefusal(tx *keyspace.Tx, name []byte) {
	if d.Totals == nil {
		return
	}
	d.refused++
	d.refusals++
	switch weight := d.Totals.Top.Weight(tx.Now(), d.refusals); {
	case weight == 0:
	case d.trial.running:
		d.trial.hold(tx.Now(), weight, tx.DB, name)
	default:
		d.Totals.Top.Add(tx.Now(), weight, tx.DB, name)
	}
}

// Flush adds the decisions so far to Totals. Call it once for many, since all cores share those.
func (d *Decider) Flush() {
	if d.allowed != 0 {
		d.Totals.Allowed.Add(d.allowed)
	}
	if d.refused != 0 {
		d.Totals.Refused.Add(d.refused)
	}
	d.allowed, d.refused = 0, 0
}
