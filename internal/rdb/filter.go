package rdb

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/cellserver/cellserver/bloom"
	"github.com/cellserver/cellserver/internal/value"
)

// RedisBloom's type, the versions of its encoding, and its option bits.
const (
	filterID moduleID = 0x3016e5a289bef804

	filterWithOptions   = 2
	filterWithExpansion = 4
	formerExpansion     = 2

	optionExactSize = 1
	optionHash64    = 4

	maxLayers = 2048 // more than package bloom accepts
)

// The parts of [bloom.Filter.Header].
type (
	filterHead struct {
		Count                      uint64
		Layers, Options, Expansion uint32
	}
	layerHead struct {
		Bytes, Bits, Count     uint64
		ErrorRate, BitsPerItem float64
		Probes                 uint32
		Capacity               uint64
		PowerOfTwo             uint8
	}
)

const invalidFilter = "a Bloom filter has impossible parameters"

// filter reads the fields of a filter, or stops between two if it is unsupported.
//
// Making a filter takes the parameters of all its layers, which are stored
// among their bits. So the older layers are held for a moment, and the newest,
// which is the largest or the only one, goes straight to its place.
func (d *decoder) filter(version int) (object value.Object, unsupported string) {
	head, unsupported := d.filterHead(version)
	if unsupported != "" || d.err != nil {
		return nil, unsupported
	}
	var layers []layerHead
	var older [][]byte
	uncounted, room := head.Count, d.maxFilterSize
	for {
		layer, bits := d.layerHead()
		room -= bits.size
		if room < 0 {
			d.stop(bloom.ErrTooLarge)
		}
		if d.err != nil {
			return nil, ""
		}
		if layer.Bits%64 != 0 {
			d.streamPlain(bits.stored, func([]byte) {})
			return nil, "Bloom filter of an early RedisBloom, not sized in whole words"
		}
		if len(layers)+1 == int(head.Layers) {
			layer.Count = uncounted
			filter := d.fillFilter(head, append(layers, layer), older, bits)
			if d.unsignedField() != uncounted {
				d.fail(invalidFilter)
			}
			return value.Filter{Filter: filter}, ""
		}
		older = append(older, d.appendBody(nil, bits))
		layer.Count = d.unsignedField()
		uncounted -= layer.Count
		layers = append(layers, layer)
	}
}

func (d *decoder) filterHead(version int) (head filterHead, unsupported string) {
	const hash32 = "Bloom filter of an early RedisBloom, with 32-bit hashes"
	if version > filterID.version() {
		return head, fmt.Sprintf("Bloom filter in encoding %d", version)
	}
	if version < filterWithOptions {
		return head, hash32
	}
	head = filterHead{d.unsignedField(), d.smallField(), d.smallField(), formerExpansion}
	if version >= filterWithExpansion {
		head.Expansion = d.smallField()
	}
	if head.Layers == 0 || head.Layers > maxLayers {
		d.fail(invalidFilter)
	}
	if head.Options&optionHash64 == 0 {
		return head, hash32
	}
	// Layers rounded up to a power of two are probed like any others.
	head.Options |= optionExactSize
	return head, ""
}

// layerHead reads a layer up to its bits, which its count follows.
func (d *decoder) layerHead() (layer layerHead, bits stringHead) {
	layer.Capacity = d.unsignedField()
	layer.ErrorRate = d.doubleField()
	layer.Probes = d.smallField()
	layer.BitsPerItem = d.doubleField()
	layer.Bits = d.unsignedField()
	powerOfTwo := d.unsignedField()
	d.expectTag(tagString)
	bits = d.stringHead()
	layer.Bytes = uint64(bits.size)
	if powerOfTwo != 0 && layer.Bits != 1<<powerOfTwo || layer.Bits > 8*layer.Bytes {
		d.fail(invalidFilter)
	}
	return layer, bits
}

func (d *decoder) smallField() uint32 {
	n := d.unsignedField()
	if n > math.MaxUint32 {
		d.fail(invalidFilter)
	}
	return uint32(n)
}

func (d *decoder) fillFilter(head filterHead, layers []layerHead, older [][]byte, newest stringHead) *bloom.Filter {
	// Append fails only for types without a fixed size.
	header, _ := binary.Append(nil, binary.LittleEndian, head)
	header, _ = binary.Append(header, binary.LittleEndian, layers)
	filter, err := bloom.FromHeader(header, d.maxFilterSize)
	if errors.Is(err, bloom.ErrTooLarge) {
		d.stop(err)
	}
	if err != nil {
		d.fail(invalidFilter)
		return nil
	}
	var offset int64
	load := func(piece []byte) {
		if filter.LoadChunk(offset, piece) != nil {
			d.fail(invalidFilter)
		}
		offset += int64(len(piece))
	}
	for _, bits := range older {
		load(bits)
	}
	d.streamBody(newest, load)
	return filter
}

func splitFilterHeader(header []byte) (head filterHead, layers []layerHead) {
	// A header that package bloom made always decodes.
	n, _ := binary.Decode(header, binary.LittleEndian, &head)
	layers = make([]layerHead, head.Layers)
	_, _ = binary.Decode(header[n:], binary.LittleEndian, layers)
	return head, layers
}

// encodeFilter appends the filter with the given header to dst. It leaves the
// bits of each layer, which has size bytes, to appendBits.
func encodeFilter(dst, header []byte, appendBits func(dst []byte, size int64) []byte) []byte {
	head, layers := splitFilterHeader(header)
	unsigned := func(numbers ...uint64) { dst = appendUnsignedFields(dst, numbers...) }
	dst = appendNumber(dst, uint64(filterID))
	unsigned(head.Count, uint64(head.Layers), uint64(head.Options), uint64(head.Expansion))
	for _, layer := range layers {
		unsigned(layer.Capacity)
		dst = appendDouble(append(dst, tagDouble), layer.ErrorRate)
		unsigned(uint64(layer.Probes))
		dst = appendDouble(append(dst, tagDouble), layer.BitsPerItem)
		unsigned(layer.Bits, uint64(layer.PowerOfTwo))
		dst = appendBits(appendNumber(append(dst, tagString), layer.Bytes), int64(layer.Bytes))
		unsigned(layer.Count)
	}
	return append(dst, tagEnd)
}

func appendFilter(dst []byte, filter value.Filter) []byte {
	var offset int64
	return encodeFilter(dst, filter.Header(), func(dst []byte, size int64) []byte {
		offset += size
		return filter.AppendChunk(dst, offset-size, int(size))
	})
}

type filterView struct{ *bloom.View }

func viewFilter(filter value.Filter) view { return filterView{filter.View()} }

func (view filterView) writeTo(w *Writer, k *Key) error {
	putBits := func(fields []byte, size int64) []byte { return w.putFrom(fields, view, size) }
	rest := encodeFilter(appendKeyHead(nil, k, typeModule), view.Header(), putBits)
	w.put(rest)
	return w.err
}
