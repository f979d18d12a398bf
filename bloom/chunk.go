package bloom

import (
	"encoding/binary"
	"slices"
)

// AppendChunk appends up to maxLength bytes of the filter's bits to dst.
// Offsets count bytes through all layers, oldest first, and each byte holds its
// lowest bit first. A chunk stops at the end of its layer, and is empty if
// offset is outside the filter. Growth leaves earlier offsets as they are.
func (f *Filter) AppendChunk(dst []byte, offset int64, maxLength int) []byte {
	l, start := f.locate(offset)
	if l == nil || maxLength <= 0 {
		return dst
	}
	return l.appendBytes(dst, start, start+min(int64(maxLength), l.bytes()-start))
}

// LoadChunk overwrites the bits at offset with a chunk from [Filter.AppendChunk]
// or BF.SCANDUMP. The error is ErrOffset or ErrChunkTooLong.
func (f *Filter) LoadChunk(offset int64, chunk []byte) error {
	l, start := f.locate(offset)
	if l == nil {
		return ErrOffset
	}
	if int64(len(chunk)) > l.bytes()-start {
		return ErrChunkTooLong
	}
	if f.view == nil {
		l.overwrite(start, chunk)
	} else {
		f.overwriteViewed(l, start, chunk)
	}
	return nil
}

// locate returns the layer that holds offset, or nil, and the offset within it.
func (f *Filter) locate(offset int64) (*layer, int64) {
	if offset < 0 {
		return nil, 0
	}
	for i := range f.layers {
		l := &f.layers[i]
		if offset < l.bytes() {
			return l, offset
		}
		offset -= l.bytes()
	}
	return nil, 0
}

func (l *layer) appendBytes(dst []byte, at, end int64) []byte {
	words := l.bits.Words()
	dst = slices.Grow(dst, int(end-at))
	for at < end {
		if at%8 == 0 && end-at >= 8 {
			dst = binary.LittleEndian.AppendUint64(dst, words[at/8])
			at += 8
		} else {
			dst = append(dst, byte(words[at/8]>>(at%8*8)))
			at++
		}
	}
	return dst
}

func (l *layer) overwrite(at int64, data []byte) {
	words := l.bits.Words()
	for len(data) > 0 {
		if at%8 == 0 && len(data) >= 8 {
			words[at/8] = binary.LittleEndian.Uint64(data)
			at, data = at+8, data[8:]
		} else {
			shift := at % 8 * 8
			words[at/8] = words[at/8]&^(0xff<<shift) | uint64(data[0])<<shift
			at, data = at+1, data[1:]
		}
	}
}
