package slot

import (
	"math/rand/v2"
	"testing"
)

// The slots are Redis's answers to CLUSTER KEYSLOT.
func TestSlotsAreRediss(t *testing.T) {
	for key, want := range map[string]int{
		"":                             0,
		"123456789":                    12739,
		"a":                            15495,
		"{user}:1":                     5474,
		"x{user}{y}":                   5474,
		"{}user":                       12192,
		"{{user}}":                     9243,
		"user{":                        13860,
		"}a{b}":                        3300,
		"httplimit:api:addr:192.0.2.1": 9776,
	} {
		if got := Of([]byte(key)); got != want {
			t.Errorf("%q is in slot %d, want %d", key, got, want)
		}
	}
}

func TestChecksumAgreesWithItsDefinition(t *testing.T) {
	random := rand.NewChaCha8([32]byte{1})
	for length := range 40 {
		data := make([]byte, length)
		_, _ = random.Read(data) // never fails
		var want uint16
		for _, b := range data {
			want ^= uint16(b) << 8
			for range 8 {
				want = want<<1 ^ want>>15*0x1021
			}
		}
		if got := checksum(data); got != want {
			t.Errorf("% x: %#x, want %#x", data, got, want)
		}
	}
}

func TestSetsAsText(t *testing.T) {
	for _, text := range []string{"", "0", "0-16383", "5 7-64 16383"} {
		var s Set
		if err := s.UnmarshalText([]byte(text)); err != nil || s.String() != text {
			t.Errorf("%q reads as %q, %v", text, s, err)
		}
	}
	for _, text := range []string{"x", "-1", "1-", "16384", "9-3", "0-9 5", "1-2-3"} {
		if err := new(Set).UnmarshalText([]byte(text)); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}

func TestSetArithmetic(t *testing.T) {
	low, high := Between(0, 99), Between(60, 199)
	for want, got := range map[string]Set{
		"0-199": low.With(high), "0-59": low.Without(high), "60-99": low.Within(high), "97-99": low.Highest(3), "0-99": low.Highest(500),
	} {
		if got.String() != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if All().Len() != Count {
		t.Errorf("there are %d slots", All().Len())
	}
}
