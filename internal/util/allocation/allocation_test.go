package allocation

import (
	"slices"
	"testing"
)

var escaped []byte

func TestSizesAreTheRuntimes(t *testing.T) {
	for length := 0; length < 100_000; length += 1 + length/100 {
		escaped = slices.Grow([]byte(nil), length)
		if Size(length) != int64(cap(escaped)) {
			t.Fatalf("%d bytes take %d, not %d", length, cap(escaped), Size(length))
		}
	}
}
