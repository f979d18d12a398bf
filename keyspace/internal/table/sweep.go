package table

// Sweep removes the keys that expire before horizon from the next page that may
// hold any, and calls expiring just before each removal. It returns how many
// records it read and kept, how many it removed, and whether it has come to the
// end of a pass over the table.
func (t *Table) Sweep(horizon int64, expiring func(Record)) (kept, removed int, passEnded bool) {
	if t.expiring == 0 {
		return 0, 0, true
	}
	// Downwards, because removing a slab's last record moves no other.
	for class, pages := t.sweep.class(), t.sweep.number(); class < sizeClasses; class, pages = class+1, 0 {
		s := &t.slabs[class]
		if pages == 0 || pages > len(s.pages) {
			pages = len(s.pages)
		}
		for i := pages - 1; i >= 0; i-- {
			if s.pages[i].earliest >= horizon {
				continue
			}
			t.sweep = makeRef(class, i)
			if i == 0 {
				t.sweep = makeRef((class+1)%sizeClasses, 0)
			}
			kept, removed = t.sweepPage(class, i, horizon, expiring)
			return kept, removed, t.sweep == 0
		}
	}
	t.sweep = 0
	return 0, 0, true
}

func (t *Table) sweepPage(class, pageIndex int, horizon int64, expiring func(Record)) (kept, removed int) {
	s := &t.slabs[class]
	first := pageIndex * recordsPerPage
	// Records that move in from now on lower this again, as do those that stay.
	s.pages[pageIndex].earliest = never
	for number := min(first+recordsPerPage, s.count) - 1; number >= first; number-- {
		rec := t.at(makeRef(class, number))
		switch expiry := rec.Expiry(); {
		case expiry == 0:
			kept++
		case expiry >= horizon:
			kept++
			t.noteExpiry(rec.ref, expiry)
		default:
			removed++
			expiring(rec)
			t.Remove(rec)
		}
	}
	return kept, removed
}
