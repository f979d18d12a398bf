package keyspace

import (
	"bytes"
	"io"

	"github.com/cellserver/cellserver/internal/util/lockorder"
)

// viewPage is small, because changes to a bitmap are scattered.
const viewPage = 256

// A textView reads a long string as it was at one moment. It shares the string's
// bytes, and copies only the pages that change before it has read them.
type textView struct {
	snapshot *Snapshot

	lock      lockorder.Mutex[lockorder.Leaf] // guards the fields below it
	text      []byte                          // nil once closed
	read      int
	originals map[int][]byte // by page
}

func (v *textView) page(number int) []byte {
	return v.text[number*viewPage : min((number+1)*viewPage, len(v.text))]
}

func (v *textView) preserve(start, end int) {
	v.lock.Lock()
	defer v.lock.Unlock()
	start, end = max(start, v.read), min(end, len(v.text))
	if start >= end {
		return
	}
	if v.originals == nil {
		v.originals = map[int][]byte{}
	}
	for number := start / viewPage; number*viewPage < end; number++ {
		if v.originals[number] == nil {
			v.originals[number] = bytes.Clone(v.page(number))
		}
	}
}

func (v *textView) Read(into []byte) (n int, err error) {
	v.lock.Lock()
	defer v.lock.Unlock()
	if v.read >= len(v.text) {
		return 0, io.EOF
	}
	for n < min(len(into), LongText) && v.read < len(v.text) {
		number := v.read / viewPage
		page := v.originals[number]
		if page == nil {
			page = v.page(number)
		}
		copied := copy(into[n:], page[v.read%viewPage:])
		n, v.read = n+copied, v.read+copied
		if v.read%viewPage == 0 {
			delete(v.originals, number)
		}
	}
	return n, nil
}

func (v *textView) Close() error {
	v.lock.Lock()
	defer v.lock.Unlock()
	if v.text != nil {
		v.snapshot.views.Delete(&v.text[0])
	}
	v.text, v.originals = nil, nil
	return nil
}
