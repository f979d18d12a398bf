package libc

import (
	"math"
	"testing"
)

func TestFmodOfWholeNumbersIsExact(t *testing.T) {
	numbers := []float64{0, 1, 7, 60000, 1790000000123, 1<<53 - 1, 1 << 53, 1e300, 2.5}
	for _, x := range numbers {
		for _, y := range numbers[1:] {
			for _, pair := range [][2]float64{{x, y}, {-x, y}, {x, -y}, {-x, -y}} {
				if got, want := Fmod(pair[0], pair[1]), math.Mod(pair[0], pair[1]); math.Float64bits(got) != math.Float64bits(want) {
					t.Errorf("%v: got %v, want %v", pair, got, want)
				}
			}
		}
	}
}
