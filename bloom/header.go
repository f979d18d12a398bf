package bloom

import (
	"encoding/binary"
	"math"
)

// RedisBloom's option bits. Filters without the first two come from its early
// versions, are sized or hashed differently, and are not supported.
const (
	optionExactSize  = 1
	optionHash64     = 4
	optionNonScaling = 8

	requiredOptions = optionExactSize | optionHash64
)

// A header is a filterRecord and a layerRecord for each layer, little-endian
// and unpadded.
type (
	filterRecord struct {
		Count                      int64
		Layers, Options, Expansion uint32
	}
	layerRecord struct {
		Bytes, Bits            uint64
		Count                  int64
		ErrorRate, BitsPerItem float64
		Probes                 uint32
		Capacity               int64
		PowerOfTwo             uint8 // 0 with optionExactSize
	}
)

// Header returns all of the filter but its bits, as BF.SCANDUMP does for
// iterator 0. The numbers are little-endian and unpadded:
//
//	once:      u64 count, u32 layers, u32 options (5, or 13 if non-scaling), u32 expansion
//	per layer: u64 bytes, u64 bits, u64 count, f64 error rate, f64 bits per item,
//	           u32 probes, u64 capacity, u8 zero
func (f *Filter) Header() []byte {
	head := filterRecord{f.count, uint32(len(f.layers)), requiredOptions, f.expansion}
	if f.nonScaling {
		head.Options |= optionNonScaling
	}
	records := make([]layerRecord, len(f.layers))
	for i, l := range f.layers {
		records[i] = layerRecord{l.Bits / 8, l.Bits, l.Count, l.ErrorRate, l.bitsPerItem, l.Probes, l.Capacity, 0}
	}
	// Append fails only for types without a fixed size.
	header, _ := binary.Append(nil, binary.LittleEndian, head)
	header, _ = binary.Append(header, binary.LittleEndian, records)
	return header
}

// FromHeader returns the filter that header describes, with every bit clear
// until [Filter.LoadChunk] fills them in. The header need not be trusted: it is
// checked in full before any bits are allocated. The error is ErrInvalid or ErrTooLarge.
func FromHeader(header []byte, maxSize int64) (*Filter, error) {
	head, plans, ok := decodeHeader(header)
	if !ok {
		return nil, ErrInvalid
	}
	size := int64(filterOverhead)
	for _, plan := range plans {
		if !fits(size, plan, maxSize) {
			return nil, ErrTooLarge
		}
		size += plan.size()
	}
	return fromPlans(plans, head.Expansion, head.nonScaling(), maxSize)
}

func decodeHeader(header []byte) (head filterRecord, plans []Layer, ok bool) {
	n, err := binary.Decode(header, binary.LittleEndian, &head)
	if err != nil || !head.valid() || len(header)-n != int(head.Layers)*binary.Size(layerRecord{}) {
		return head, nil, false
	}
	records := make([]layerRecord, head.Layers)
	if _, err := binary.Decode(header[n:], binary.LittleEndian, records); err != nil {
		return head, nil, false
	}
	var count, capacity int64
	for _, r := range records {
		if !r.valid() || r.Capacity > math.MaxInt64-capacity {
			return head, nil, false
		}
		count += r.Count
		capacity += r.Capacity
		plans = append(plans, Layer{r.Bits, r.Probes, r.Capacity, r.Count, r.ErrorRate, r.BitsPerItem})
	}
	return head, plans, count == head.Count
}

func (r filterRecord) nonScaling() bool { return r.Options&optionNonScaling != 0 }

func (r filterRecord) valid() bool {
	return r.Options&^optionNonScaling == requiredOptions &&
		1 <= r.Layers && r.Layers <= maxHalvings &&
		(r.Expansion > 0 || r.nonScaling())
}

// valid does not derive the size from the error rate again: another machine's
// logarithm may differ in its last bit.
func (r layerRecord) valid() bool {
	return 0 < r.Bits && r.Bits <= maxLayerBits && r.Bits%64 == 0 && r.Bytes == r.Bits/8 && r.PowerOfTwo == 0 &&
		1 <= r.Capacity && 0 <= r.Count && r.Count <= r.Capacity &&
		isRate(r.ErrorRate) &&
		1 <= r.Probes && r.Probes <= maxHalvings && float64(r.Probes) == probesFor(r.BitsPerItem)
}
