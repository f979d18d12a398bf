package bloom

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"testing"
)

func twoLayers(t testing.TB) *Filter {
	f := mustNew(t, Params{0.01, 20, 2, false})
	if err := fill(f, 30, roomy); err != nil || len(f.layers) != 2 {
		t.Fatal(len(f.layers), "layers:", err)
	}
	return f
}

type twoLayerHeader struct {
	Head        filterRecord
	First, Last layerRecord
}

func damagedHeaders(t testing.TB) map[string][]byte {
	good := twoLayers(t).Header()
	headers := map[string][]byte{"empty": nil, "short": good[:len(good)-1], "long": append(bytes.Clone(good), 0)}
	type h = twoLayerHeader
	for name, damage := range map[string]func(*h){
		"no layers":           func(h *h) { h.Head.Layers = 0 },
		"countless layers":    func(h *h) { h.Head.Layers = math.MaxUint32 },
		"32-bit hashing":      func(h *h) { h.Head.Options = optionExactSize },
		"unknown option":      func(h *h) { h.Head.Options |= 16 },
		"scaling by zero":     func(h *h) { h.Head.Expansion = 0 },
		"wrong total":         func(h *h) { h.Head.Count++ },
		"zero bits":           func(h *h) { h.Last.Bits, h.Last.Bytes = 0, 0 },
		"part of a word":      func(h *h) { h.Last.Bits, h.Last.Bytes = 72, 9 },
		"too few bytes":       func(h *h) { h.Last.Bytes -= 8 },
		"bytes wrap to bits":  func(h *h) { h.Last.Bytes += 1 << 61 },
		"power of two":        func(h *h) { h.Last.PowerOfTwo = 6 },
		"no probes":           func(h *h) { h.Last.Probes, h.Last.BitsPerItem = 0, 0 },
		"other probes":        func(h *h) { h.Last.Probes++ },
		"huge probes":         func(h *h) { h.Last.Probes, h.Last.BitsPerItem = uint32(probesFor(1e9)), 1e9 },
		"NaN bits per item":   func(h *h) { h.Last.BitsPerItem = math.NaN() },
		"NaN error rate":      func(h *h) { h.Last.ErrorRate = math.NaN() },
		"error rate 1":        func(h *h) { h.Last.ErrorRate = 1 },
		"no capacity":         func(h *h) { h.Head.Count, h.Last.Count, h.Last.Capacity = h.First.Count, 0, 0 },
		"capacities overflow": func(h *h) { h.Last.Capacity = math.MaxInt64 },
		"count over capacity": func(h *h) { h.Last.Capacity = h.Last.Count - 1 },
		"negative count":      func(h *h) { h.Head.Count, h.Last.Count = h.First.Count-1, -1 },
	} {
		var fields h
		if _, err := binary.Decode(good, binary.LittleEndian, &fields); err != nil {
			t.Fatal(err)
		}
		damage(&fields)
		headers[name], _ = binary.Append(nil, binary.LittleEndian, fields)
	}
	return headers
}

func TestDamagedHeadersAreRefused(t *testing.T) {
	for name, header := range damagedHeaders(t) {
		if _, err := FromHeader(header, roomy); !errors.Is(err, ErrInvalid) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestHeaderPastTheLimitIsRefused(t *testing.T) {
	f := twoLayers(t)
	if _, err := FromHeader(f.Header(), f.Size()-1); !errors.Is(err, ErrTooLarge) {
		t.Errorf("one byte over: %v", err)
	}
	f.newest().Bits = maxLayerBits
	for range 40 {
		f.layers = append(f.layers, *f.newest())
		f.count += f.newest().Count
	}
	if _, err := FromHeader(f.Header(), math.MaxInt64); !errors.Is(err, ErrTooLarge) {
		t.Errorf("sizes that overflow: %v", err)
	}
}

func TestChunksOfAnyLength(t *testing.T) {
	f := twoLayers(t)
	want := allBits(f, math.MaxInt)
	for length := 1; length < 20; length++ {
		if !bytes.Equal(allBits(f, length), want) {
			t.Errorf("reading by %d differs", length)
		}
		target := mustNew(t, Params{0.01, 20, 2, false})
		_ = fill(target, 55, roomy) // bits that loading must clear
		for offset := int64(0); offset < int64(len(want)); {
			chunk := f.AppendChunk(nil, offset, length)
			if err := target.LoadChunk(offset, chunk); err != nil {
				t.Fatal(err)
			}
			offset += int64(len(chunk))
		}
		if !bytes.Equal(allBits(target, 64), want) {
			t.Errorf("loading by %d differs", length)
		}
	}
}

func TestMisplacedChunksAreRefused(t *testing.T) {
	f := twoLayers(t)
	before := allBits(f, 64)
	for offset, want := range map[int64]error{
		-1:                      ErrOffset,
		int64(len(before)):      ErrOffset,
		math.MaxInt64:           ErrOffset,
		f.layers[0].bytes() - 1: ErrChunkTooLong,
	} {
		if err := f.LoadChunk(offset, []byte("ab")); !errors.Is(err, want) {
			t.Errorf("offset %d: %v, want %v", offset, err, want)
		}
	}
	if !bytes.Equal(allBits(f, 64), before) {
		t.Error("the filter changed")
	}
}

// Whatever loads must work, stay within its limit, and load again afterwards.
func FuzzLoad(f *testing.F) {
	f.Add(twoLayers(f).Header(), int64(3), []byte("0123456789abcdef"))
	for _, header := range damagedHeaders(f) {
		f.Add(header, int64(0), []byte{0xff})
	}
	f.Fuzz(func(t *testing.T, header []byte, offset int64, chunk []byte) {
		const maxSize = 1 << 16
		filter, err := FromHeader(header, maxSize)
		if err != nil {
			return
		}
		if !bytes.Equal(filter.Header(), header) {
			t.Errorf("header became %x", filter.Header())
		}
		if filter.LoadChunk(offset, chunk) == nil && !bytes.Equal(filter.AppendChunk(nil, offset, len(chunk)), chunk) {
			t.Error("the chunk reads back differently")
		}
		if fill(filter, 50, maxSize) == nil && !filter.Exists([]byte("49")) {
			t.Error("lost an item")
		}
		if _, err := FromHeader(filter.Header(), maxSize); err != nil {
			t.Error("after adding:", err)
		}
	})
}
