// Package pageview reads bytes as they were at one moment, while their owner goes on changing them.
package pageview

import (
	"bytes"
	"io"

	"github.com/cellserver/cellserver/internal/util/lockorder"
)

const (
	// pageSize is small, because changes to a bitmap or a filter are scattered.
	pageSize = 256
	// maxRead keeps Preserve from waiting for long.
	maxRead = 256 << 10
)

// A View shares the owner's bytes, and copies only the pages that change before it has read them.
type View struct {
	lock      lockorder.Mutex[lockorder.Leaf] // guards the fields below it
	data      []byte                          // nil once closed
	read      int
	originals map[int][]byte // by page
}

// Of returns a view of data as it is now.
func Of(data []byte) *View { return &View{data: data} }

func (v *View) page(number int) []byte {
	return v.data[number*pageSize : min((number+1)*pageSize, len(v.data))]
}

// Preserve must precede a change to the bytes from start up to end. Once it
// returns false, the view is closed or read to its end, and need not be told of more.
func (v *View) Preserve(start, end int) (reading bool) {
	v.lock.Lock()
	defer v.lock.Unlock()
	start, end = max(start, v.read), min(end, len(v.data))
	if start >= end {
		return v.read < len(v.data)
	}
	if v.originals == nil {
		v.originals = map[int][]byte{}
	}
	for number := start / pageSize; number*pageSize < end; number++ {
		if v.originals[number] == nil {
			v.originals[number] = bytes.Clone(v.page(number))
		}
	}
	return true
}

// Copies counts the pages that the view holds.
func (v *View) Copies() int {
	v.lock.Lock()
	defer v.lock.Unlock()
	return len(v.originals)
}

// Read gives the bytes once, and then io.EOF.
func (v *View) Read(into []byte) (n int, err error) {
	v.lock.Lock()
	defer v.lock.Unlock()
	if v.read >= len(v.data) {
		return 0, io.EOF
	}
	for n < min(len(into), maxRead) && v.read < len(v.data) {
		number := v.read / pageSize
		page := v.originals[number]
		if page == nil {
			page = v.page(number)
		}
		copied := copy(into[n:], page[v.read%pageSize:])
		n, v.read = n+copied, v.read+copied
		if v.read%pageSize == 0 {
			delete(v.originals, number)
		}
	}
	return n, nil
}

// Close lets go of the bytes and the copies.
func (v *View) Close() {
	v.lock.Lock()
	defer v.lock.Unlock()
	v.data, v.originals = nil, nil
}
