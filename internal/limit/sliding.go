package limit

import (
	"math"
	"time"

	"github.com/cellserver/cellserver/internal/util/wide"
)

// A grid cuts time into cells of period / cells, with no rounding.
type grid struct {
	period, cells uint64
}

// locate returns a moment's cell, and how far into it the moment is, out of period.
func (g grid) locate(moment int64) (cell, into uint64) {
	return wide.Product(uint64(moment), g.cells).Divide(g.period)
}

// reaches is the first moment that is so far into a cell.
func (g grid) reaches(cell, into uint64) int64 {
	return later(0, wide.Product(cell, g.period).Plus(wide.Of(into)).DivideUp(g.cells))
}

// forgets is the moment from which a cell no longer counts.
func (g grid) forgets(cell uint64) int64 { return g.reaches(cell+g.cells+1, 0) }

// A ring is the counts of the current cell and of those before it, by age.
type ring struct {
	grid
	at         int64 // now, or the last change if the clock has stepped back
	cell, into uint64
	storedEnd  int64 // when the state that was read is forgotten
	// counts ends at the oldest cell in use. Its capacity is the whole ring, zeroed.
	counts []int64
}

// read sorts a state's counts into the ring's cells.
func (w *ring) read(state []byte, now int64) error {
	w.at = now
	if state == nil {
		w.cell, w.into = w.locate(now)
		return nil
	}
	var n [3]int64
	_, rest := readNumbers(state[headerSize:], n[:])
	changedAt, stored := n[0], grid{uint64(n[1]), uint64(n[2])}
	if len(rest) == 0 || stored.cells == 0 || stored.cells > MaxCells || stored.period < uint64(time.Millisecond) {
		return errNoState
	}
	w.at = max(now, changedAt)
	w.cell, w.into = w.locate(w.at)
	newest, _ := stored.locate(changedAt)
	for age := uint64(0); len(rest) > 0; age++ {
		var count int
		count, rest = readNumbers(rest, n[:1])
		if count == 0 || age > stored.cells {
			return errNoState
		}
		if n[0] == 0 || age > newest {
			continue
		}
		cell := newest - age
		if w.storedEnd == 0 {
			w.storedEnd = stored.forgets(cell)
		}
		if stored != w.grid {
			cell, _ = w.locate(min(stored.reaches(cell+1, 0)-1, changedAt))
		}
		if age := int(min(w.cell-cell, w.cells+1)); age <= int(w.cells) && now < w.storedEnd {
			w.counts = w.counts[:max(len(w.counts), age+1)]
			w.counts[age] = later(w.counts[age], uint64(n[0]))
		}
	}
	return nil
}

// spent counts all the cells, the oldest in part if it fades.
func (w *ring) spent(fades bool) uint64 {
	if !fades || uint64(len(w.counts)) <= w.cells {
		return sum(w.counts).Uint64()
	}
	oldest := wide.Product(uint64(w.counts[w.cells]), w.period-w.into).DivideUp(w.period)
	return sum(w.counts[:w.cells]).Plus(wide.Of(oldest)).Uint64()
}

func sum(counts []int64) (total wide.Uint) {
	for _, count := range counts {
		total = total.Plus(wide.Of(uint64(count)))
	}
	return total
}

// fallsTo is the first moment at which no more than room is spent.
func (w *ring) fallsTo(room int64, fades bool) int64 {
	for age, count := range w.counts {
		if count <= room {
			room -= count
			continue
		}
		// The newer cells fit, so this one must go, or fade to the room they leave.
		oldestIn := w.cell + w.cells - uint64(age)
		if fades {
			return w.reaches(oldestIn, wide.Product(uint64(count-room), w.period).DivideUp(uint64(count)))
		}
		return w.reaches(oldestIn+1, 0)
	}
	return w.at
}

func (w *ring) refund(amount uint64) {
	for age, count := range w.counts {
		taken := min(amount, uint64(count))
		w.counts[age], amount = count-int64(taken), amount-taken
	}
}

func (r *Rule) decideSliding(d *Decision, dst, state []byte, now int64) ([]byte, error) {
	var counts [MaxCells + 1]int64
	var w ring
	w.period, w.cells, w.counts = uint64(r.Period), uint64(r.Cells), counts[:1]
	if err := w.read(state, now); err != nil {
		return dst, err
	}
	d.Limit, d.Remaining = r.Count, left(r.Count, w.spent(r.Weighted))
	d.Limited = r.Cost > d.Remaining
	if d.Limited {
		if r.Cost <= r.Count {
			d.RetryAfter = time.Duration(min(w.fallsTo(r.Count-r.Cost, r.Weighted), w.storedEnd) - now)
		}
		if !sum(w.counts).IsZero() {
			d.ResetAfter = time.Duration(min(w.fallsTo(0, false), w.storedEnd) - now)
		}
		return dst, nil
	}

	if r.Cost > 0 {
		counts[0] += r.Cost
		d.Remaining -= r.Cost
	} else {
		w.refund(wide.Magnitude(r.Cost))
		d.Remaining = left(r.Count, w.spent(r.Weighted))
	}
	kept := w.counts
	for len(kept) > 0 && kept[len(kept)-1] == 0 {
		kept = kept[:len(kept)-1]
	}
	if len(kept) == 0 {
		return dst, nil
	}
	d.Expiry = w.fallsTo(0, false)
	if d.Expiry == math.MaxInt64 {
		return dst, ErrOverflow
	}
	d.ResetAfter = time.Duration(d.Expiry - now)
	return appendNumbers(appendState(dst, Sliding, w.at, int64(r.Period), int64(r.Cells)), kept), nil
}
