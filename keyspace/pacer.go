package keyspace

import (
	"time"

	"github.com/cellserver/cellserver/internal/util/yield"
)

// Background work is counted in the time that it takes to read one record.
const (
	removalCost  = 8
	evictionCost = 64
	workPerRest  = 16 << 10 // about half a millisecond
	restFor      = 200 * time.Microsecond
)

// A pacer breaks long work into steps. Between them it holds no lock and sleeps,
// so that the requests that share its core are served.
type pacer struct {
	tx   *Tx
	done int // since the last rest
}

// did counts some work. Call it between transactions.
func (p *pacer) did(work int) {
	p.done += work
	if p.done >= workPerRest {
		p.done = 0
		p.tx.Release()
		yield.ToNetwork() // since other work may fill the sleep
		time.Sleep(restFor)
	}
}
