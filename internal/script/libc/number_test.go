package libc

import (
	"math"
	"testing"
)

func FuzzNumberTextReadsBack(f *testing.F) {
	f.Add(0.1)
	f.Add(-1e14)
	f.Fuzz(func(t *testing.T, x float64) {
		text := string(AppendNumber(nil, x))
		back, ok := ParseNumber(text)
		if !ok || math.Abs(back-x) > math.Abs(x)*1e-13 && !math.IsInf(back, 0) {
			t.Errorf("%v became %s and then %v", x, text, back)
		}
	})
}
