package table

import "math"

const (
	sizeClasses    = maxRecordSize / sizeStep
	recordsPerPage = 512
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
	pages []page
	count int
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
	}
	if p := t.pageOf(r); len(p.data) == s.count%recordsPerPage*size {
		// Only the first page starts small, for the sake of small tables.
		grown := make([]byte, min(max(2*s.count, 4), recordsPerPage)*size)
		t.memory += int64(len(grown) - len(p.data))
		copy(grown, p.data)
		p.data = grown
	}
	s.count++
	return t.at(r)
}

// release frees a record that is no longer indexed.
func (t *Table) release(hole Record) {
	class := hole.ref.class()
	s := &t.slabs[class]
	s.count--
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
	}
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

func (t *Table) noteExpiry(r ref, expiry int64) {
	if p := t.pageOf(r); expiry < p.earliest {
		p.earliest = expiry
	}
}
