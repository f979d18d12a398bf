package table

import (
	"math"
	"sync/atomic"
)

const (
	sizeClasses    = maxRecordSize / sizeStep
	recordsPerPage = 512
	minRecords     = 4
	numberBits     = 26

	never = math.MaxInt64
)

// A ref is a record's size class and its number within that class's slab.
type ref uint32

func makeRef(class, number int) ref { return ref(class<<numberBits | number) }
func (r ref) class() int            { return int(r >> numberBits) }
func (r ref) number() int           { return int(r & (1<<numberBits - 1)) }

func recordSize(class int) int { return (class + 1) * sizeStep }

// A slab holds the records of one size with no gaps between them: the last one
// fills any hole. So memory is reused at once, and shrinks with the keys.
type slab struct {
	pages      []page
	shownPages atomic.Pointer[[]page] // all of their array, for the Prefetcher
	count      int
}

type page struct {
	data []byte
	// earliest is at or before the first expiry on the page, which lets the
	// sweep pass over it unread.
	earliest int64
}

func (t *Table) pageOf(r ref) *page { return &t.slabs[r.class()].pages[r.number()/recordsPerPage] }

func (t *Table) at(r ref) Record {
	size := recordSize(r.class())
	start := r.number() % recordsPerPage * size
	return Record{data: t.pageOf(r).data[start : start+size], ref: r}
}

// allocate adds an unwritten record to the end of a slab.
func (t *Table) allocate(size int) Record {
	class := size/sizeStep - 1
	s := &t.slabs[class]
	if s.count == 1<<numberBits {
		panic("table: too many keys in one shard")
	}
	r := makeRef(class, s.count)
	if s.count == len(s.pages)*recordsPerPage {
		s.pages = append(s.pages, page{earliest: never})
		s.shownPages.Store(new(s.pages[:cap(s.pages)]))
	}
	if p := t.pageOf(r); len(p.data) == s.count%recordsPerPage*size {
		t.resize(p, s.count, size)
	}
	s.count++
	t.use(int64(size + indexShare))
	return t.at(r)
}

// release frees a record that is no longer indexed.
func (t *Table) release(hole Record) {
	class := hole.ref.class()
	s := &t.slabs[class]
	s.count--
	t.use(-int64(len(hole.data) + indexShare))
	if last := t.at(makeRef(class, s.count)); last.ref != hole.ref {
		hash := t.hashOf(last)
		t.segmentAt(position(hash)).repoint(hash, last.ref, hole.ref)
		t.write(hole, last)
	}
	// Half a page of slack keeps a count that hovers from allocating each time.
	if last := len(s.pages) - 1; s.count <= last*recordsPerPage-recordsPerPage/2 {
		t.memory -= int64(len(s.pages[last].data))
		s.pages[last] = page{}
		s.pages = s.pages[:last]
	} else if p := &s.pages[0]; last == 0 && (s.count+minRecords)*len(hole.data)*3 < len(p.data) {
		t.resize(p, s.count, len(hole.data))
	}
}

// resize gives a page room for half as many records again as the slab has, so
// only a slab's first page is ever small.
func (t *Table) resize(p *page, count, size int) {
	resized := make([]byte, min(count+count/2+minRecords, recordsPerPage)*size)
	t.memory += int64(len(resized) - len(p.data))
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
	}
}
