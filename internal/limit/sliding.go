package limit

import (
	"math"
	"slices"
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
	// counts goes at least as far as the oldest cell in use. Its capacity is the whole ring, zeroed.
	counts []int64
}

// readGrid reads what comes before a state's counts, which are nil if that is malformed.
func readGrid(state []byte) (changedAt int64, g grid, counts []byte) {
	var n [3]int64
	_, counts = readNumbers(state[headerSize:], n[:])
	g = grid{uint64(n[1]), uint64(n[2])}
	if len(counts) == 0 || g.cells == 0 || g.cells > MaxCells || g.period < uint64(time.Millisecond) {
		counts = nil
	}
	return n[0], g, counts
}

// read sorts a state's counts into the ring's cells.
func (w *ring) read(state []byte, now int64) error {
	w.at = now
	if state == nil {
		w.cell, w.into = w.locate(now)
		return nil
	}
	changedAt, stored, rest := readGrid(state)
	if rest == nil {
		return errNoState
	}
	w.at = max(now, changedAt)
	w.cell, w.into = w.locate(w.at)
	newest, _ := stored.locate(changedAt)
	if stored == w.grid && newest >= w.cells {
		return w.readAged(rest, newest, now)
	}
	var n [1]int64
	for age := uint64(0); len(rest) > 0; age++ {
		var count int
		count, rest = readNumbers(rest, n[:])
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

// readAged is the short cut of read for counts that were cut as the ring is, and so only move along it.
func (w *ring) readAged(stored []byte, newest uint64, now int64) error {
	all := w.counts[:w.cells+1]
	count, rest := readNumbers(stored, all)
	if len(rest) > 0 {
		return errNoState
	}
	youngest := slices.IndexFunc(all[:count], func(n int64) bool { return n != 0 })
	if youngest < 0 {
		return nil
	}
	w.storedEnd = w.forgets(newest - uint64(youngest))
	if now >= w.storedEnd {
		clear(all)
		return nil
	}
	passed := int(min(w.cell-newest, w.cells+1))
	if passed > 0 {
		copy(all[passed:], all)
		clear(all[:passed])
	}
	w.counts = w.counts[:min(count+passed, len(all))]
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

// ages are those of the cells in which a request's cost may lie. They may be one outside the ring, at either end.
func (w *ring) ages(r *Rule, now int64) (newest, oldest int) {
	if !r.HasAt {
		return 0, int(w.cells)
	}
	ageOf := func(moment int64) int {
		cell, _ := w.locate(min(moment, max(now, w.at)))
		if cell > w.cell {
			return -1
		}
		return int(min(w.cell-cell, w.cells+1))
	}
	// At is told in whole milliseconds, and a cell may end within one.
	return ageOf(later(r.At, uint64(time.Millisecond-1))), ageOf(r.At)
}

func (w *ring) refund(amount uint64, newest, oldest int) {
	for age := max(newest, 0); age <= oldest && age < len(w.counts); age++ {
		taken := min(amount, uint64(w.counts[age]))
		w.counts[age], amount = w.counts[age]-int64(taken), amount-taken
	}
}

// trim forgets the oldest of what is spent beyond room.
func (w *ring) trim(room int64, fades bool) {
	for age, count := range w.counts {
		if fades && age == int(w.cells) {
			unfaded, _ := wide.Product(uint64(room), w.period).Divide(w.period - w.into)
			room = later(0, unfaded)
		}
		w.counts[age] = min(count, room)
		room -= w.counts[age]
	}
}

// store appends the ring as a state, and sets d.Expiry, unless it says nothing any more.
func (w *ring) store(d *Decision, dst []byte, now int64) ([]byte, error) {
	kept := w.counts
	for len(kept) > 0 && kept[len(kept)-1] == 0 {
		kept = kept[:len(kept)-1]
	}
	expiry := w.fallsTo(0, false)
	switch {
	case len(kept) == 0, expiry <= now:
		return dst, nil
	case expiry == math.MaxInt64:
		return dst, ErrOverflow
	}
	d.Expiry = expiry
	return appendNumbers(appendState(dst, Sliding, w.at, int64(w.period), int64(w.cells)), kept...), nil
}

// resetAfter is for a ring that is as it was read.
func (w *ring) resetAfter(now int64) time.Duration {
	if sum(w.counts).IsZero() {
		return 0
	}
	return time.Duration(min(w.fallsTo(0, false), w.storedEnd) - now)
}

func (r *Rule) decideSliding(d *Decision, dst, state []byte, now int64) ([]byte, error) {
	const fewCells = 16 // take much less time to clear
	var w ring
	w.period, w.cells = uint64(r.Period), uint64(r.Cells)
	if r.Cells < fewCells {
		w.counts = make([]int64, 1, fewCells)
	} else {
		w.counts = make([]int64, 1, MaxCells+1)
	}
	if err := w.read(state, now); err != nil {
		return dst, err
	}
	if r.trims {
		w.trim(r.Count, r.Weighted)
	}
	age, _ := w.ages(r, now)
	d.Limit, d.Remaining = r.Count, left(r.Count, w.spent(r.Weighted))
	switch {
	case r.looks:
		d.ResetAfter = w.resetAfter(now)
		return dst, nil
	case age > r.Cells:
		return r.refundSliding(d, dst, state, now, 0)
	case r.Cost < 0:
		return r.refundSliding(d, dst, state, now, wide.Magnitude(r.Cost))
	case r.Cost > d.Remaining && !r.Force:
		d.Limited, d.ResetAfter = true, w.resetAfter(now)
		if r.Cost <= r.Count {
			fitsAt := min(w.fallsTo(r.Count-r.Cost, r.Weighted), w.storedEnd)
			d.RetryAfter = time.Duration(min(fitsAt, w.forgets(w.cell-uint64(age))) - now)
		}
		return dst, nil
	}

	w.counts = w.counts[:max(len(w.counts), age+1)]
	w.counts[age] = later(w.counts[age], uint64(r.Cost))
	if age == 0 {
		d.Remaining = left(d.Remaining, uint64(r.Cost))
	} else {
		d.Remaining = left(r.Count, w.spent(r.Weighted))
	}
	dst, err := w.store(d, dst, now)
	d.ResetAfter = time.Duration(max(d.Expiry-now, 0))
	return dst, err
}

// refundSliding leaves the cells as they were cut and dated, since the rule's own could make a wait longer.
func (r *Rule) refundSliding(d *Decision, dst, state []byte, now int64, amount uint64) ([]byte, error) {
	if state == nil {
		return dst, nil
	}
	var counts [MaxCells + 1]int64
	var w ring
	var changedAt int64
	changedAt, w.grid, _ = readGrid(state)
	w.counts = counts[:1]
	if err := w.read(state, changedAt); err != nil {
		return dst, err
	}
	newest, oldest := w.ages(r, now)
	w.refund(amount, newest, oldest)
	next, err := w.store(d, dst, now)
	d.Remaining = r.Count
	if err != nil || d.Expiry == 0 {
		return dst, err
	}

	clear(counts[:])
	w = ring{grid: grid{uint64(r.Period), uint64(r.Cells)}, counts: counts[:1]}
	err = w.read(next[len(dst):], now)
	d.Remaining, d.ResetAfter = left(r.Count, w.spent(r.Weighted)), w.resetAfter(now)
	return next, err
}

func inspectSliding(report *RuleReport, r *Rule, state []byte, now int64) error {
	_, stored, rest := readGrid(state)
	if rest == nil {
		return errNoState
	}
	w := ring{grid: stored, counts: make([]int64, 1, MaxCells+1)}
	err := w.read(state, now)
	report.PeriodMillis, report.Cells = WholeMillis(time.Duration(stored.period)), int64(stored.cells)
	report.tellSpent(w.spent(r.Weighted), int64(w.resetAfter(now)))
	return err
}
