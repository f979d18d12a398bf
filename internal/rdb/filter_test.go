package rdb

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/bloom"
	"github.com/cellserver/cellserver/internal/dev/testkit"
	"github.com/cellserver/cellserver/internal/value"
)

func unsignedFields(numbers ...uint64) (fields string) {
	for _, n := range numbers {
		fields += "\x02" + string(appendNumber(nil, n))
	}
	return fields
}

func doubleField(x float64) string { return "\x04" + string(appendDouble(nil, x)) }

// filterBody is a full filter of one layer, in the given encoding.
func filterBody(version, options, bits, powerOfTwo uint64) string {
	return filterBodyWith(version, options, bits, powerOfTwo, stored(strings.Repeat("\xff", int(bits+7)/8)))
}

func filterBodyWith(version, options, bits, powerOfTwo uint64, array string) string {
	body := "\x07" + string(appendNumber(nil, 0x3016e5a289bef800+version)) + unsignedFields(3, 1)
	if version >= 2 {
		body += unsignedFields(options)
	}
	if version >= 4 {
		body += unsignedFields(2)
	}
	return body + unsignedFields(3) + doubleField(0.01) + unsignedFields(7) + doubleField(9.585058377367446) +
		unsignedFields(bits, powerOfTwo) + "\x05" + array + unsignedFields(3) + "\x00"
}

func TestOlderFilters(t *testing.T) {
	want := payloadOf(filterBody(4, 5, 128, 0))
	for _, body := range []string{filterBody(2, 5, 128, 0), filterBody(3, 4, 128, 7), filterBody(4, 4, 128, 7)} {
		if k, err := DecodePayload(payloadOf(body), 0, testLimit); err != nil || !bytes.Equal(AppendPayload(nil, &k), want) {
			t.Errorf("%q: %v", body, err)
		}
	}
	for body, words := range map[string]string{
		filterBody(1, 0, 128, 7): "32-bit hashes",
		filterBody(3, 0, 128, 7): "32-bit hashes",
		filterBody(4, 5, 100, 0): "whole words",
		filterBody(5, 5, 128, 0): "encoding 5",
	} {
		s := mustLoad(t, withChecksum("REDIS0009\x07\x01f"+body[1:]+"\x00\x01k\x01v\xff"))
		if len(s.keys) != 1 || len(s.skipped) != 1 || !strings.Contains(s.skipped[0], words) {
			t.Errorf("%s: %d keys, skipped %q", words, len(s.keys), s.skipped)
		}
	}
}

func TestFilterBitsThatSpellANumber(t *testing.T) {
	k, err := DecodePayload(payloadOf(filterBodyWith(4, 5, 64, 0, "\xc2"+littleEndian(12345678, 4))), 0, testLimit)
	check(t, err)
	if bits := k.Object.(value.Filter).AppendChunk(nil, 0, 8); string(bits) != "12345678" {
		t.Errorf("the bits are %q", bits)
	}
}

func TestImpossibleFilters(t *testing.T) {
	good := filterBody(4, 5, 64, 0)
	for name, body := range map[string]string{
		"too few bytes":        filterBodyWith(4, 5, 1<<40, 0, stored("12345678")),
		"too many bytes":       filterBodyWith(4, 5, 64, 0, stored("123456789")),
		"another power of two": filterBody(4, 4, 64, 7),
		"counts that differ":   good[:len(good)-2] + "\x02\x00",
		"a field too many":     good[:len(good)-1] + "\x02\x00\x00",
	} {
		var damage *DamageError
		if _, err := DecodePayload(payloadOf(body), 0, 1<<60); !errors.As(err, &damage) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func filterKey(t *testing.T, capacity int64, items int) Key {
	filter, err := bloom.New(bloom.Params{ErrorRate: 0.01, Capacity: capacity, Expansion: 2}, testLimit)
	check(t, err)
	for i := range items {
		_, err := filter.Add(fmt.Append(nil, i), testLimit)
		check(t, err)
	}
	return Key{Name: []byte("seen"), Expiry: 12345, Object: value.Filter{Filter: filter}}
}

func TestFilterTooLargeNamesItsKey(t *testing.T) {
	k := filterKey(t, 100, 1000)
	file := save(t, k)
	for limit, want := range map[int64]error{100: bloom.ErrTooLarge, k.Object.(value.Filter).Size() - 1: bloom.ErrTooLarge, k.Object.(value.Filter).Size(): nil} {
		r, err := NewReader(bytes.NewReader(file), int64(len(file)), limit)
		check(t, err)
		if err := r.Next(new(Key)); !errors.Is(err, want) || err != nil && !strings.Contains(err.Error(), `"seen"`) {
			t.Errorf("with a limit of %d: %v", limit, err)
		}
	}
}

func TestLargeFilterLoadsWithoutASecondCopy(t *testing.T) {
	const runs = 8 << 12
	compressed := "\x07........" + strings.Repeat("\xe0\xff\x00", runs)
	const size = 8 + runs*lzfMaxRun
	for name, array := range map[string]string{
		"plain":      stored(strings.Repeat(".", size)),
		"compressed": "\xc3" + string(appendNumber(appendNumber(nil, uint64(len(compressed))), size)) + compressed,
	} {
		file := withChecksum("REDIS0011\x07\x01f" + filterBodyWith(4, 5, 8*size, 0, array)[1:] + "\xff")
		var s snapshot
		if n := testkit.AllocatedBy(func() { s = mustLoad(t, file) }); n > size*5/4 {
			t.Errorf("%s: %d bytes allocated for %d", name, n, size)
		}
		if bits := s.keys[0].Object.(value.Filter).AppendChunk(nil, 0, size); bytes.Count(bits, []byte(".")) != size {
			t.Errorf("%s: other bits", name)
		}
	}
}

func TestStreamingWritesTheSameBytes(t *testing.T) {
	text := Key{Name: []byte("long"), Expiry: 1, Text: bytes.Repeat([]byte("abc"), blockSize)}
	large, layered := filterKey(t, 500_000, 1000), filterKey(t, 10, 1000)
	var file bytes.Buffer
	w := NewWriter(&file, map[string]string{"redis-bits": "64"})
	for _, k := range []Key{text, large, layered} {
		_, err := w.Write(AppendSelect(nil, 0))
		check(t, err)
		if filter, ok := k.Object.(value.Filter); ok {
			view := filter.View()
			check(t, filterView{view}.writeTo(w, &k))
			view.Close()
		} else {
			check(t, textView{io.NopCloser(bytes.NewReader(k.Text)), len(k.Text)}.writeTo(w, &k))
		}
	}
	check(t, w.Close())
	if !bytes.Equal(file.Bytes(), save(t, text, large, layered)) {
		t.Error("the files differ")
	}
	sameContents(t, mustLoad(t, file.Bytes()), snapshot{keys: []Key{text, large, layered}})
}
