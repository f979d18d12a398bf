package table

// Sweep removes the keys that expire before horizon from the next page that may
// hold any. It calls expiring just before each removal, which that may refuse. It returns how many
// records it read and kept, how many it removed, and whether it has come to the
// end of a pass over the table.
func (t *Table) Sweep(horizon int64, expiring func(Record) (goes bool)) (kept, removed int, passEnded bool) {
	if t.due >= horizon {
		return 0, 0, true
	}
	// Downwards, because removing a slab's last record moves no other.
	for index, pages := t.sweep.slab(), t.sweep.number(); index < len(t.slabs); index, pages = index+1, 0 {
		s := &t.slabs[index]
		if pages == 0 || pages > len(s.pages) {
			pages = len(s.pages)
		}
		for i := pages - 1; i >= 0; i-- {
			if s.pages[i].earliest >= horizon {
				continue
			}
			t.sweep = makeRef(index, i)
			if i == 0 {
				t.sweep = makeRef((index+1)%len(t.slabs), 0)
			}
			kept, removed = t.sweepPage(index, i, horizon, expiring)
			if t.sweep == 0 {
				t.endPass()
			}
			return kept, removed, t.sweep == 0
		}
	}
	t.endPass()
	return 0, 0, true
}

func (t *Table) endPass() {
	t.sweep, t.due = 0, never
	for i := range t.slabs {
		for _, p := range t.slabs[i].pages {
			t.due = min(t.due, p.earliest)
		}
	}
}

// Due is a time up to which Sweep would find nothing.
func (t *Table) Due() int64 { return t.due }

func (t *Table) sweepPage(index, pageIndex int, horizon int64, expiring func(Record) (goes bool)) (kept, removed int) {
	s := &t.slabs[index]
	first := pageIndex * s.perPage()
	// Records that move in from now on lower this again, as do those that stay.
	s.pages[pageIndex].earliest = never
	for number := min(first+s.perPage(), s.count) - 1; number >= first; number-- {
		rec := t.at(makeRef(index, number))
		expiry := rec.Expiry()
		if expiry == 0 {
			kept++
			continue
		}
		goes := expiry < horizon && expiring(rec)
		if goes {
			removed++
			t.Remove(rec)
		} else {
			kept++
			t.noteExpiry(rec.ref, expiry)
		}
	}
	return kept, removed
}
