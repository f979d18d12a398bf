package bitmap

import (
	"bytes"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

const rounds = 5000

// randomBytes returns up to 40 bytes, often with long runs of one bit.
func randomBytes(r *rand.Rand) []byte {
	b := bytes.Repeat([]byte{byte(-r.IntN(2))}, r.IntN(41))
	noise := 1 + r.IntN(20)
	for i := range b {
		if r.IntN(noise) == 0 {
			b[i] = byte(r.Uint32())
		}
	}
	return b
}

func TestBitZeroIsTheMostSignificant(t *testing.T) {
	b := []byte{0x00, 0xff}
	Set(b, 0, true)
	Set(b, 15, false)
	if !bytes.Equal(b, []byte{0x80, 0xfe}) || !Get(b, 0) || Get(b, 15) || Get(b, 16) {
		t.Fatalf("got %x", b)
	}
}

func TestCountAndFindMatchABitByBitScan(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range rounds {
		b := append(randomBytes(r), byte(r.Uint32()))
		first, last := r.Int64N(int64(len(b))*8), r.Int64N(int64(len(b))*8)
		count, found := int64(0), map[bool]int64{false: -1, true: -1}
		for i := last; i >= first; i-- {
			found[Get(b, i)] = i
			if Get(b, i) {
				count++
			}
		}
		if got := Count(b, first, last); got != count {
			t.Fatalf("Count(%x, %d, %d) = %d, want %d", b, first, last, got, count)
		}
		for bit, want := range found {
			if got := Find(b, bit, first, last); got != want {
				t.Fatalf("Find(%x, %v, %d, %d) = %d, want %d", b, bit, first, last, got, want)
			}
		}
	}
}

func TestCombineMatchesCountingEachBit(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range rounds {
		op, sources := Op(r.IntN(int(One)+1)), [][]byte{randomBytes(r)}
		length := len(sources[0])
		for op != Not && r.IntN(3) > 0 {
			source := randomBytes(r)
			sources, length = append(sources, source), max(length, len(source))
		}
		want := make([]byte, length)
		for i := range int64(length) * 8 {
			first, set := Get(sources[0], i), 0
			for _, source := range sources {
				if Get(source, i) {
					set++
				}
			}
			Set(want, i, [...]bool{
				And: set == len(sources), Or: set > 0, Xor: set%2 == 1, Not: !first, One: set == 1,
				Diff: first && set == 1, Diff1: !first && set > 0, AndOr: first && set > 1,
			}[op])
		}
		if got := Combine(op, len(sources), func(i int) []byte { return sources[i] }); !bytes.Equal(got, want) {
			t.Fatalf("Combine(%d, %x) = %x, want %x", op, sources, got, want)
		}
	}
}

func randomField(r *rand.Rand) Field {
	width := uint8(1 + r.IntN(64))
	return Field{Offset: r.Int64N(100), Width: width, Signed: width == 64 || r.IntN(2) == 0}
}

func randomInt(r *rand.Rand) int64 {
	return []int64{0, math.MinInt64, int64(r.Uint64()) >> r.IntN(64)}[r.IntN(3)] + r.Int64N(5) - 2
}

func TestFieldsReadAndWriteOnlyTheirBits(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for range rounds {
		f, b := randomField(r), randomBytes(r)
		var old int64
		if f.Signed && Get(b, f.Offset) {
			old = -1
		}
		for i := range int64(f.Width) {
			old <<= 1
			if Get(b, f.Offset+i) {
				old++
			}
		}
		if got := f.Get(b); got != old {
			t.Fatalf("%+v in %x = %d, want %d", f, b, got, old)
		}
		b = append(b, make([]byte, max(0, f.End()-len(b)))...)
		changed, value := bytes.Clone(b), f.wrap(randomInt(r))
		f.Put(changed, value)
		if f.Get(changed) != value {
			t.Fatalf("%+v: put %d, got %d", f, value, f.Get(changed))
		}
		f.Put(changed, old)
		if !bytes.Equal(changed, b) {
			t.Fatalf("%+v turned %x into %x", f, b, changed)
		}
	}
}

func TestAddMatchesUnboundedArithmetic(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	for range 10 * rounds {
		f, mode := randomField(r), Overflow(r.IntN(3))
		value, delta := f.wrap(randomInt(r)), randomInt(r)
		size, low := new(big.Int).Lsh(big.NewInt(1), uint(f.Width)), new(big.Int)
		if f.Signed {
			low.Rsh(size, 1).Neg(low)
		}
		above := big.NewInt(value) // the sum's distance above low
		above.Add(above, big.NewInt(delta)).Sub(above, low)
		fits := above.Sign() >= 0 && above.Cmp(size) < 0
		switch {
		case fits || mode == Wrap:
			above.Mod(above, size)
		case above.Sign() < 0:
			above.SetInt64(0)
		default:
			above.Sub(size, big.NewInt(1))
		}
		want := above.Add(above, low).Int64()
		if got, ok := f.Add(value, delta, mode); ok != (fits || mode != Fail) || ok && got != want {
			t.Fatalf("%+v: Add(%d, %d, %d) = %d, %v, want %d", f, value, delta, mode, got, ok, want)
		}
	}
}

func TestFit(t *testing.T) {
	i8, u8, i64 := Field{Width: 8, Signed: true}, Field{Width: 8}, Field{Width: 64, Signed: true}
	for _, c := range []struct {
		field                     Field
		value, wrapped, saturated int64
	}{
		{i8, -128, -128, -128}, {i8, 128, -128, 127}, {i8, -129, 127, -128},
		{i8, math.MinInt64 + 127, 127, 127}, {i8, math.MinInt64 + 128, -128, -128},
		{u8, 255, 255, 255}, {u8, 256, 0, 255}, {u8, -2, 254, 255},
		{i64, math.MinInt64, math.MinInt64, math.MinInt64},
	} {
		wrapped, _ := c.field.Fit(c.value, Wrap)
		saturated, _ := c.field.Fit(c.value, Saturate)
		_, fits := c.field.Fit(c.value, Fail)
		if wrapped != c.wrapped || saturated != c.saturated || fits != (c.value == c.wrapped) {
			t.Errorf("%+v: wrapped %d, saturated %d, fits %v", c, wrapped, saturated, fits)
		}
	}
}
