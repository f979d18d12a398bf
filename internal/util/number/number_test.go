package number

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

func FuzzParseIntAcceptsOnlyWhatIsPrinted(f *testing.F) {
	for _, seed := range []string{
		"0", "-0", "+1", "01", "-01", "", "-", " 1", "1 ", "1a", "1/", "1:", "1.0", "-17",
		"9223372036854775807", "9223372036854775808", "-9223372036854775808", "-9223372036854775809",
		"9999999999999999999", "18446744073709551617",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		want, _ := strconv.ParseInt(text, 10, 64)
		if got, ok := ParseInt([]byte(text)); ok != (strconv.FormatInt(want, 10) == text) || ok && got != want {
			t.Fatalf("ParseInt(%q) = %d, %v", text, got, ok)
		}
	})
}

func TestBothFloatsRefuse(t *testing.T) {
	for _, text := range []string{
		"", " 1", "1 ", "1\x00", ".", "-", "--1", "1e", "1e+", "e1", "1_0", "1p3", "1e1.5", "0x", "0x.", "0x1g",
		"nan", "-NaN", "infin", "1e4933", "1e-4951", "0x1p16384", "1e99999999999999999999", "1e-99999999999999999999",
	} {
		if f, ok := ParseFloat([]byte(text)); ok {
			t.Errorf("ParseFloat(%q) = %v", text, f)
		}
		if _, ok := ParseLongDouble([]byte(text)); ok {
			t.Errorf("ParseLongDouble accepted %q", text)
		}
	}
}

func TestDoublesHaveTheirOwnRange(t *testing.T) {
	for _, text := range []string{"1e309", "-1e309", "1e-400"} {
		if f, ok := ParseFloat([]byte(text)); ok {
			t.Errorf("ParseFloat(%q) = %v", text, f)
		}
	}
}

func TestDoublesPrintAsInRedis(t *testing.T) {
	for text, want := range map[string]string{
		"+1": "1", "1.": "1", ".5": "0.5", "-0": "-0", "0e999": "0", "0x10": "16", "0X.8P2": "2",
		"Infinity": "inf", "-INF": "-inf", "5e-324": "5e-324", "12345678.9": "12345678.9",
		"4e18": "4000000000000000000", "5e18": "5e+18", "1.5e20": "1.5e+20",
		"0x1p62": "4611686018427387904", "1e23": "99999999999999990000000",
		"0.000001": "0.000001", "1e-7": "1e-7", "0.00012345678912345": "1.2345678912345e-4",
		"-5.19515232014735e157": "-5.1951523201473503e+157", "2.4758800785707605e27": "2.4758800785707606e+27",
	} {
		f, ok := ParseFloat([]byte(text))
		if got := string(AppendFloat([]byte("="), f)); !ok || got != "="+want {
			t.Errorf("%s printed as %s (%v), want %s", text, got, ok, want)
		}
	}
}

func TestPrintedDoublesReadBack(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 20000 {
		for _, f := range []float64{
			math.Float64frombits(r.Uint64()), math.Ldexp(1, r.IntN(2098)-1074), r.Float64() * math.Pow10(r.IntN(40)-15),
		} {
			text := AppendFloat(nil, f)
			if got, _ := ParseFloat(text); got != f && !math.IsNaN(f) {
				t.Fatalf("%v printed as %s", f, text)
			}
		}
	}
}

func longDouble(t *testing.T, text string) LongDouble {
	t.Helper()
	x, ok := ParseLongDouble([]byte(text))
	if !ok {
		t.Fatalf("refused %.40q", text)
	}
	return x
}

func TestLongDoubleSums(t *testing.T) {
	for _, c := range [][3]string{
		{"0.1", "0.2", "0.3"}, {"10.50", "-10.5", "0"}, {"5.0e3", "2.0e2", "5200"}, {"0x10", "-0x.8p1", "15"},
		{"1e10", "0.1", "10000000000.09999999962747097"}, {"1e30", "1", "1000000000000000000024696061952"},
		{"9223372036854775807", "1", "9223372036854775808"}, {"0", "-1e-18", "0"}, {"0", "6e-18", "0.00000000000000001"},
		{"2e-4951", "0e99999999999999999999", "0"}, {"1e4932", "-1e4932", "0"},
	} {
		sum, finite := longDouble(t, c[0]).Add(longDouble(t, c[1]))
		if got := string(sum.Append(nil)); !finite || got != c[2] {
			t.Errorf("%s + %s = %s (%v), want %s", c[0], c[1], got, finite, c[2])
		}
	}
	for _, c := range [][2]string{{"1e4932", "1e4932"}, {"inf", "-inf"}, {"1", "inf"}} {
		if _, finite := longDouble(t, c[0]).Add(longDouble(t, c[1])); finite {
			t.Errorf("%s + %s is finite", c[0], c[1])
		}
	}
}

func TestLongDoubleLimits(t *testing.T) {
	text := string(MaxLongDouble().Append(nil))
	if len(text) != 4933 || !strings.HasPrefix(text, "118973149535723176502") || longDouble(t, text).Cmp(MaxLongDouble()) != 0 {
		t.Errorf("the largest is %.30s, %d digits", text, len(text))
	}
	longest := strings.Repeat("0", 5118) + "1"
	if longDouble(t, longest).Cmp(longDouble(t, "1")) != 0 {
		t.Error("leading zeros changed the value")
	}
	if _, ok := ParseLongDouble([]byte("0" + longest)); ok {
		t.Error("accepted 5,120 bytes")
	}
}

func BenchmarkLongDoubleIncrement(b *testing.B) {
	for _, text := range []string{"1234.5678", "1e4932", "1e-4940", "1e41000"} {
		b.Run(text, func(b *testing.B) {
			for b.Loop() {
				x, _ := ParseLongDouble([]byte(text))
				sum, _ := x.Add(LongDouble{})
				sum.Append(nil)
			}
		})
	}
}

func TestAppendIntAgreesWithStrconv(t *testing.T) {
	check := func(n int64) {
		if got, want := string(AppendInt([]byte("n="), n)), "n="+strconv.FormatInt(n, 10); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
	for n := range int64(10_000) {
		check(n * 10_001) // each half of a group takes every value
		check(n)
	}
	for power := int64(1); power < math.MaxInt64/10; {
		power *= 10
		check(power - 1)
		check(power)
		check(-power)
	}
	check(math.MaxInt64)
	check(math.MinInt64)
	random := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		check(random.Int64() >> random.IntN(63))
	}
}
