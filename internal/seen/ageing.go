package seen

import "time"

// Work is counted in looks at a block's head. Going through its entries is a step, and takes under a microsecond.
const (
	stepWork = 256
	// In merging and in sweeping, a call does a step, one for each restPerStep since the call before up to maxSteps, and one for each itemsPerStep of its own.
	restPerStep  = 8 * time.Microsecond
	maxSteps     = 256
	itemsPerStep = 4
)

// IsDue reports whether [Filter.Age] has anything to do. A copy may answer otherwise.
func (f *Filter) IsDue(now int64) bool {
	return f.untidy > 0 || f.isSparse() || f.Items(now) < f.entries
}

// Age forgets what has had its time, and does a bounded share of the work of giving its memory back.
func (f *Filter) Age(now int64, items int) {
	now = f.moment(now)
	rested := time.Duration(now - f.clock)
	f.clock = now
	f.retireCohorts()
	work := stepWork * (1 + int(min(rested/restPerStep, maxSteps)) + items/itemsPerStep)
	f.shrink(work)
	f.sweep(work)
}

// forget looks only at the heads of the blocks.
func (f *Filter) forget(ended tagSet) {
	for i := range f.blocks {
		b := &f.blocks[i]
		if b.tags&ended == 0 {
			continue
		}
		b.tags &^= ended
		if b.tags == 0 {
			f.take(b)
		} else if !b.untidy {
			b.untidy = true
			f.untidy++
		}
	}
}

// take returns a block, and leaves an empty one in its place. The entries stay counted.
func (f *Filter) take(b *block) block {
	taken := *b
	if b.untidy {
		f.untidy--
	}
	f.setData(b, nil)
	*b = block{}
	return taken
}

// sweep tidies the blocks that no new item has come to.
func (f *Filter) sweep(work int) {
	for ; f.untidy > 0 && work > 0; work-- {
		if f.cursor++; int(f.cursor) >= len(f.blocks) {
			f.cursor = 0
		}
		if b := &f.blocks[f.cursor]; b.untidy {
			f.tidy(b)
			work -= stepWork
		}
	}
}

// tidy removes a block's forgotten entries, and makes it ready to take new ones.
func (f *Filter) tidy(b *block) {
	width := b.neededWidth(f.width)
	room := b.data[:0]
	if b.shared || width != b.width {
		room = allocate(buckets + b.stored()*int(width))
	}
	f.setData(b, b.appendLive(room, width))
	if b.untidy {
		f.untidy--
	}
	b.width, b.untidy = width, false
	f.trim(b)
}
