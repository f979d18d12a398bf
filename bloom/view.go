package bloom

import (
	"io"
	"io/fs"
	"slices"

	"github.com/cellserver/cellserver/internal/util/lockorder"
)

// A page has as many bits as a uint16 can number.
const (
	pageBits  = 1 << 16
	pageBytes = pageBits / 8
)

// View is a filter as it was at one moment. It shares the filter's bits, and
// remembers only what has changed since in the part that is still to be read:
// about two bytes for each bit set, and for no page more than a copy of it.
// One goroutine may use it while others use the filter.
type View struct {
	header []byte
	buffer []byte // the page being read
	unread []byte // the end of buffer

	mu     lockorder.Mutex[lockorder.Leaf] // guards layers, and is held to change the filter's bits
	layers []viewedLayer                   // nil once closed
	layer  int                             // with page, the first page that Read has not taken
	page   int64
}

type viewedLayer struct {
	layer
	changes []*pageChanges // by page
}

// pageChanges lists the bits set in a page, until a copy would be no larger.
type pageChanges struct {
	set      []uint16
	original []byte
}

// View returns the filter as it is now. Like Add, it must not run concurrently
// with any other call. A filter has one view at a time: this closes the last one.
func (f *Filter) View() *View {
	if f.view != nil {
		f.view.Close()
	}
	f.view = &View{header: f.Header(), layers: make([]viewedLayer, len(f.layers))}
	for i, l := range f.layers {
		f.view.layers[i] = viewedLayer{l, make([]*pageChanges, (l.bytes()+pageBytes-1)/pageBytes)}
	}
	return f.view
}

// Header is what [Filter.Header] returned when the view was made.
func (v *View) Header() []byte { return v.header }

// Read gives all the bits once, in the order of [Filter.AppendChunk]'s offsets,
// and then io.EOF. After Close it fails with fs.ErrClosed.
func (v *View) Read(p []byte) (int, error) {
	var n int
	for n < len(p) {
		count, err := v.readPage(p[n:])
		n += count
		if err != nil {
			if n > 0 {
				break
			}
			return 0, err
		}
	}
	return n, nil
}

// readPage stops at the end of a page, so that Add never waits for long.
func (v *View) readPage(p []byte) (int, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.layers == nil {
		return 0, fs.ErrClosed
	}
	if len(v.unread) == 0 {
		if v.layer == len(v.layers) {
			return 0, io.EOF
		}
		l := &v.layers[v.layer]
		v.buffer = l.appendOriginal(v.buffer[:0], v.page)
		v.unread = v.buffer
		l.changes[v.page] = nil
		v.page++
		if v.page == int64(len(l.changes)) {
			v.layer, v.page = v.layer+1, 0
		}
	}
	n := copy(p, v.unread)
	v.unread = v.unread[n:]
	return n, nil
}

// Close frees what the view remembers, and gives Add its full speed back.
func (v *View) Close() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.layers, v.buffer, v.unread = nil, nil, nil
}

// insertViewed is the newest layer's insert for a filter that has a view.
func (f *Filter) insertViewed(hash itemHash) bool {
	v, l := f.view, f.newest()
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.layers == nil {
		f.view = nil
	}
	x := hash.start
	for range l.Probes {
		if at := l.position(x); !l.bits.Test(uint(at)) {
			v.rememberBit(len(f.layers)-1, at)
		}
		x += hash.step
	}
	return l.insert(hash)
}

// overwriteViewed is l.overwrite for a filter that has a view.
func (f *Filter) overwriteViewed(l *layer, at int64, data []byte) {
	v := f.view
	v.mu.Lock()
	defer v.mu.Unlock()
	index := slices.IndexFunc(v.layers, func(viewed viewedLayer) bool { return &viewed.bits.Words()[0] == &l.bits.Words()[0] })
	for page := at / pageBytes; page*pageBytes < at+int64(len(data)); page++ {
		if v.listing(index, page) != nil {
			v.layers[index].copyPage(page)
		}
	}
	l.overwrite(at, data)
}

func (v *View) rememberBit(layer int, at uint64) {
	page := int64(at / pageBits)
	changes := v.listing(layer, page)
	if changes == nil {
		return
	}
	// A list of half the page's size could double at the next append.
	if start, end := v.layers[layer].pageBounds(page); int64(2*len(changes.set)) >= (end-start)/2 {
		v.layers[layer].copyPage(page)
		return
	}
	changes.set = append(changes.set, uint16(at%pageBits))
}

// listing returns a page's changes, or nil if no more need be remembered: the
// page is not in the view, or has been read or copied.
func (v *View) listing(layer int, page int64) *pageChanges {
	if layer < v.layer || layer >= len(v.layers) || layer == v.layer && page < v.page {
		return nil
	}
	changes := &v.layers[layer].changes[page]
	if *changes == nil {
		*changes = new(pageChanges)
	}
	if (*changes).original != nil {
		return nil
	}
	return *changes
}

func (l *viewedLayer) pageBounds(page int64) (start, end int64) {
	return page * pageBytes, min((page+1)*pageBytes, l.bytes())
}

func (l *viewedLayer) copyPage(page int64) {
	*l.changes[page] = pageChanges{original: l.appendOriginal(nil, page)}
}

// appendOriginal appends a page as it was when the view was made.
func (l *viewedLayer) appendOriginal(dst []byte, page int64) []byte {
	changes := l.changes[page]
	if changes != nil && changes.original != nil {
		return append(dst, changes.original...)
	}
	before := len(dst)
	start, end := l.pageBounds(page)
	dst = l.appendBytes(dst, start, end)
	if changes != nil {
		for _, bit := range changes.set {
			dst[before+int(bit/8)] &^= 1 << (bit % 8)
		}
	}
	return dst
}
