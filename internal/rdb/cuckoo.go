package rdb

import (
	"bytes"
	"fmt"
	"math"

	"github.com/cellserver/cellserver/internal/cuckoo"
	"github.com/cellserver/cellserver/internal/value"
)

// cuckooID is RedisBloom's type MBbloomCF, in version 4 of its encoding.
const cuckooID moduleID = 0x3016e5a289821404

const invalidCuckoo = "a cuckoo filter has impossible parameters"

// cuckoo reads the fields of a filter, or stops between two if it is unsupported.
func (d *decoder) cuckoo(version int) (object value.Object, unsupported string) {
	// An earlier one may have been filled with another hash function, and would then miss its items.
	if version != cuckooID.version() {
		return nil, fmt.Sprintf("cuckoo filter in encoding %d", version)
	}
	header := d.cuckooHeader()
	slots, err := header.Slots()
	switch {
	case d.err != nil:
		return nil, ""
	case err != nil:
		return nil, "cuckoo filter with parameters that CF.RESERVE does not give"
	case slots/lzfMaxRatio > d.remaining():
		d.fail("a cuckoo filter of %d slots is cut short", slots)
		return nil, ""
	}
	filter, err := cuckoo.FromHeader(header, d.maxFilterSize)
	if err != nil {
		d.stop(err)
		return nil, ""
	}
	d.fillCuckoo(filter)
	return value.Cuckoo{Filter: filter}, ""
}

func (d *decoder) cuckooHeader() (h cuckoo.Header) {
	h.SubFilters = d.unsignedField()
	h.Buckets = d.unsignedField()
	h.Items = d.unsignedField()
	h.Deletes = d.unsignedField()
	for _, field := range []*uint16{&h.BucketSize, &h.Iterations, &h.Expansion} {
		n := d.unsignedField()
		if n > math.MaxUint16 {
			d.fail(invalidCuckoo)
		}
		*field = uint16(n)
	}
	if h.SubFilters == 0 || h.Buckets == 0 || h.BucketSize == 0 {
		d.fail(invalidCuckoo)
	}
	return h
}

func (d *decoder) fillCuckoo(filter *cuckoo.Filter) {
	var offset int64
	load := func(piece []byte) {
		// Slots that stay free are not touched, so the system need not supply their pages yet.
		allFree := bytes.Count(piece, []byte{0}) == len(piece)
		if !allFree && filter.LoadChunk(offset, piece) != nil {
			d.fail(invalidCuckoo)
		}
		offset += int64(len(piece))
	}
	for buckets, slots := range filter.Header().Lengths() {
		statedBuckets := d.unsignedField()
		d.expectTag(tagString)
		head := d.stringHead()
		if statedBuckets != buckets || head.size != slots {
			d.fail(invalidCuckoo)
		}
		if d.err != nil {
			return
		}
		d.streamBody(head, load)
	}
}

// encodeCuckoo appends the filter with the given header to dst. It leaves the slots of each sub-filter to appendSlots.
func encodeCuckoo(dst []byte, h cuckoo.Header, appendSlots func(dst []byte, slots int64) []byte) []byte {
	dst = appendNumber(dst, uint64(cuckooID))
	dst = appendUnsignedFields(dst, h.SubFilters, h.Buckets, h.Items, h.Deletes, uint64(h.BucketSize), uint64(h.Iterations), uint64(h.Expansion))
	for buckets, slots := range h.Lengths() {
		dst = appendUnsignedFields(dst, buckets)
		dst = appendSlots(appendNumber(append(dst, tagString), uint64(slots)), slots)
	}
	return append(dst, tagEnd)
}

func appendCuckoo(dst []byte, filter value.Cuckoo) []byte {
	var offset int64
	return encodeCuckoo(dst, filter.Header(), func(dst []byte, count int64) []byte {
		slots, _ := filter.SlotsAround(offset)
		offset += count
		return append(dst, slots...)
	})
}

type cuckooView struct{ *cuckoo.View }

func viewCuckoo(filter value.Cuckoo) view { return cuckooView{filter.View()} }

func (view cuckooView) writeTo(w *Writer, k *Key) error {
	putSlots := func(fields []byte, count int64) []byte { return w.putFrom(fields, view, count) }
	rest := encodeCuckoo(appendKeyHead(nil, k, typeModule), view.Header, putSlots)
	w.put(rest)
	return w.err
}

func (view cuckooView) rebuild(w *CommandWriter, name []byte) {
	var lengths []int64
	for _, slots := range view.Header.Lengths() {
		lengths = append(lengths, slots)
	}
	w.putChunks("CF.LOADCHUNK", name, view.Header.Bytes(), view, lengths)
}
