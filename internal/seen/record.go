package seen

import "time"

// Peek tells for each hash in turn whether it was seen within the window.
func (f *Filter) Peek(now int64, window time.Duration, hashes Hashes, answer func(seen bool)) {
	counted := f.cohortsWithin(f.moment(now), window)
	var ahead Lookahead
	for i := range hashes.Len() {
		ahead.after(f, hashes, i)
		answer(f.locate(hashes.at(i)).holds(counted, func(entry) bool { return true }))
	}
}

// holds reports whether an entry of the counted cohorts matches, and suits.
func (p place) holds(counted tagSet, suits func(entry) bool) bool {
	b := p.block
	counted &= b.tags
	if counted == 0 {
		return false
	}
	start, end := b.bounds(p.bucket)
	for at := b.search(start, end, p.rest); at < end; at = b.search(at+int(b.width), end, p.rest) {
		if e := b.entryAt(at); counted.has(e.tag()) && suits(e) {
			return true
		}
	}
	return false
}

// CountNew tells how many of the hashes [Filter.Record] would need room for.
func (f *Filter) CountNew(now int64, terms Terms, hashes Hashes) (count int) {
	width := widthFor(terms.ErrorRate)
	if width > f.width {
		return hashes.Len()
	}
	now = f.moment(now)
	current, joined := f.cohortFor(now, terms.Window, hashes.Len())
	live := f.cohortsWithin(now, 2*maxWindow)
	hasPlace := func(e entry) bool { return e.tag() == current || f.mayRenew(e, width, joined.deadline) }
	for i := range hashes.Len() {
		if !f.locate(hashes.at(i)).holds(live, hasPlace) {
			count++
		}
	}
	return count
}

// Record is [Filter.Peek] that notes each hash once it has answered for it. There must be at least one.
func (f *Filter) Record(now int64, terms Terms, hashes Hashes, answer func(seen bool)) {
	f.Age(now, hashes.Len())
	if terms != f.terms {
		f.terms, f.width = terms, widthFor(terms.ErrorRate)
	}
	current := f.joinCohort(terms.Window, hashes.Len())
	counted := f.cohortsWithin(f.clock, terms.Window)
	// This is twice what the items can need. A split copies each entry that has no bits left, so with many of those it would call for the next.
	splitsLeft := 1 + 2*hashes.Len()/entriesPerBlock
	var ahead Lookahead
	for i := range hashes.Len() {
		ahead.after(f, hashes, i)
		before := f.entries
		answer(f.record(f.locate(hashes.at(i)), current, counted))
		if f.entries > before && f.entries > len(f.blocks)*entriesPerBlock && splitsLeft > 0 {
			f.split()
			splitsLeft--
		}
	}
}

// record never takes a matching entry away, or makes it longer: it may stand for another item too.
func (f *Filter) record(p place, current tag, counted tagSet) (seen bool) {
	b := p.block
	if b.untidy || b.shared || b.width < f.width {
		f.tidy(b)
	}
	noted := false
	start, end := b.bounds(p.bucket)
	for at := b.search(start, end, p.rest); at < end; at = b.search(at+int(b.width), end, p.rest) {
		e := b.entryAt(at)
		seen = seen || counted.has(e.tag())
		switch {
		case e.tag() == current:
			noted = true
		case !noted && f.mayRenew(e, f.width, f.cohorts[current].deadline):
			f.count(e.tag(), -1)
			f.count(current, 1)
			b.retag(at, current)
			noted = true
		}
	}
	if !noted {
		f.insert(b, p.bucket, end, newEntry(fingerprint(p.rest, f.width), current))
	}
	return seen
}

// mayRenew reports whether an entry may move to a cohort with that deadline. One that splits have worn short
// may not, since other items would match it often enough to keep it for ever.
func (f *Filter) mayRenew(e entry, width uint8, deadline int64) bool {
	const wornBits = 3
	return e.fingerprint() >= 1<<(fingerprintBits(width)-wornBits) && f.cohorts[e.tag()].deadline <= deadline
}
