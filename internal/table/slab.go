package table

import (
	"math"
	"unsafe"

	"github.com/cellserver/cellserver/internal/util/allocation"
)

const (
	numberBits = 25 // which leaves a ref room for a slab of each size

	// slabBytes is for a slab and the head of its first page.
	slabBytes = int64(unsafe.Sizeof(slab{}) + unsafe.Sizeof(page{}))

	never = math.MaxInt64
)

// A ref is the index of a record's slab, and its number there.
type ref uint32

func makeRef(slab, number int) ref { return ref(slab<<numberBits | number) }
func (r ref) slab() int            { return int(r >> numberBits) }
func (r ref) number() int          { return int(r & (1<<numberBits - 1)) }

// A slab holds the records of one size with no gaps between them: the last one
// fills any hole. So memory is reused at once, and shrinks with the keys.
type slab struct {
	pages           []page // only the last may be short
	count, capacity int
	size            uint16
	pageRecords     uint16 // in a full page
	reciprocal      uint64 // of pageRecords, which saves a division
}

type page struct {
	data []byte
	// earliest is at or before the first expiry on the page, which lets the
	// sweep pass over it unread.
	earliest int64
}

// reciprocalBits makes a slab's reciprocal exact for every number, with up to 2048 records to a page.
const reciprocalBits = numberBits + 11

// newSlab has pages that fill what the allocator gives for them.
func newSlab(size int) slab {
	const narrowRecords, widePageBytes = 512, 32 << 10
	perPage := widePageBytes / size
	if size <= maxNarrowSize {
		perPage = int(allocation.Size(narrowRecords*size)) / size
	}
	return slab{size: uint16(size), pageRecords: uint16(perPage), reciprocal: (1<<reciprocalBits-1)/uint64(perPage) + 1}
}

func (s *slab) perPage() int { return int(s.pageRecords) }

// locate returns a record's page, and its offset there.
func (s *slab) locate(r ref) (page, offset int) {
	page = int(uint64(r.number()) * s.reciprocal >> reciprocalBits)
	return page, (r.number() - page*s.perPage()) * int(s.size)
}

func (t *Table) pageOf(r ref) *page {
	s := &t.slabs[r.slab()]
	page, _ := s.locate(r)
	return &s.pages[page]
}

func (t *Table) at(r ref) Record {
	s := &t.slabs[r.slab()]
	page, offset := s.locate(r)
	return Record{data: s.pages[page].data[offset : offset+int(s.size)], ref: r}
}

// slabFor returns the index of the slab for a size. A table has slabs only for the sizes that it has met.
func (t *Table) slabFor(size int) int {
	for i := range t.slabs {
		if int(t.slabs[i].size) == size {
			return i
		}
	}
	t.slabs = append(t.slabs, newSlab(size))
	t.countFrame(slabBytes)
	return len(t.slabs) - 1
}

// allocate adds an unwritten record to the end of a slab.
func (t *Table) allocate(size int) Record {
	index := t.slabFor(size)
	s := &t.slabs[index]
	if s.count == 1<<numberBits {
		panic("table: too many keys in one shard")
	}
	if s.count == s.capacity {
		t.grow(s)
	}
	s.count++
	t.countRecords(int64(size + indexShare))
	return t.at(makeRef(index, s.count-1))
}

func (t *Table) grow(s *slab) {
	if s.count == len(s.pages)*s.perPage() {
		moves := len(s.pages) == cap(s.pages)
		s.pages = append(s.pages, page{earliest: never})
		if moves {
			t.show()
		}
	}
	t.fitLastPage(s)
}

// release frees a record that is no longer indexed.
func (t *Table) release(hole Record) {
	index := hole.ref.slab()
	s := &t.slabs[index]
	s.count--
	t.countRecords(-int64(s.size + indexShare))
	if last := t.at(makeRef(index, s.count)); last.ref != hole.ref {
		t.repoint(t.hashOf(last), last.ref, hole.ref)
		t.write(hole, last)
	}
	// More than a slab grows by, so that a count that hovers does not allocate each time.
	if s.count == 0 || s.capacity-s.count > min(2*s.headroom(), s.perPage()*3/2) {
		t.shrink(s)
	}
}

func (t *Table) shrink(s *slab) {
	last := len(s.pages) - 1
	if s.count > last*s.perPage() {
		t.fitLastPage(s)
		return
	}
	t.countFrame(-allocation.Size(len(s.pages[last].data)))
	s.pages[last] = page{}
	s.pages, s.capacity = s.pages[:last], last*s.perPage()
}

func (s *slab) headroom() int {
	if s.size > maxNarrowSize {
		return s.count/8 + 1
	}
	return s.count/8 + 2
}

// fitLastPage gives the slab its headroom, as far as its last page can.
func (t *Table) fitLastPage(s *slab) {
	last := len(s.pages) - 1
	s.capacity = min(s.count+s.headroom(), len(s.pages)*s.perPage())
	p, resized := &s.pages[last], make([]byte, (s.capacity-last*s.perPage())*int(s.size))
	t.countFrame(allocation.Size(len(resized)) - allocation.Size(len(p.data)))
	copy(resized, p.data)
	p.data = resized
}

// write copies a record into its place, and tells the page and box about it.
func (t *Table) write(place, from Record) {
	copy(place.data, from.data)
	if place.has(boxed) {
		t.boxes[place.boxIndex()].owner = place.ref
	}
	if place.has(timed) {
		t.noteExpiry(place.ref, place.Expiry())
	}
}

// retime changes a timed record's time. A later one, which is usual, is no news to its page.
func (t *Table) retime(rec Record, when int64) {
	sooner := when < rec.time()
	rec.setTime(when)
	if sooner {
		t.noteExpiry(rec.ref, rec.Expiry())
	}
}

func (t *Table) noteExpiry(r ref, expiry int64) {
	if p := t.pageOf(r); expiry < p.earliest {
		p.earliest = expiry
		t.due, t.group.Due = min(t.due, expiry), min(t.group.Due, expiry)
	}
}
