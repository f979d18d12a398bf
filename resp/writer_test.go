package resp

import (
	"fmt"
	"math"
	"testing"
)

func TestRepliesInBothProtocols(t *testing.T) {
	for _, c := range []struct {
		write        func(*Writer)
		resp2, resp3 string
	}{
		{func(w *Writer) { w.Error("ERR a\r\n+OK") }, "-ERR a  +OK\r\n", "-ERR a  +OK\r\n"},
		{func(w *Writer) { w.Status("a\nb") }, "+a b\r\n", "+a b\r\n"},
		{func(w *Writer) { w.BulkInt(-12) }, "$3\r\n-12\r\n", "$3\r\n-12\r\n"},
		{(*Writer).Null, "$-1\r\n", "_\r\n"},
		{(*Writer).NullArray, "*-1\r\n", "_\r\n"},
		{func(w *Writer) { w.Bool(true); w.Bool(false) }, ":1\r\n:0\r\n", "#t\r\n#f\r\n"},
		{func(w *Writer) { w.Double(1.5) }, "$3\r\n1.5\r\n", ",1.5\r\n"},
		{func(w *Writer) { w.Verbatim("hi") }, "$2\r\nhi\r\n", "=6\r\ntxt:hi\r\n"},
		{func(w *Writer) { w.Map(6); w.Set(2) }, "*12\r\n*2\r\n", "%6\r\n~2\r\n"},
	} {
		two, three := Writer{}, Writer{RESP3: true}
		c.write(&two)
		c.write(&three)
		if string(two.Buf) != c.resp2 || string(three.Buf) != c.resp3 {
			t.Errorf("got %q and %q, want %q and %q", two.Buf, three.Buf, c.resp2, c.resp3)
		}
	}
}

func TestNumbersOfEveryLength(t *testing.T) {
	numbers := []int64{math.MinInt64, math.MaxInt64}
	for power := int64(1); power > 0; power *= 10 {
		numbers = append(numbers, power-1, power, -power)
	}
	for _, n := range numbers {
		var w Writer
		w.Int(n)
		w.BulkInt(n)
		if want := fmt.Sprintf(":%d\r\n$%d\r\n%[1]d\r\n", n, len(fmt.Sprint(n))); string(w.Buf) != want {
			t.Errorf("got %q, want %q", w.Buf, want)
		}
	}
}
