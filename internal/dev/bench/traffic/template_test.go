package traffic

import (
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

func TestEveryPlaceholderIsFilledAndTheClockMoves(t *testing.T) {
	clock := Clock(40)
	template := NewTemplate([]string{"X", "a:{key}", "{now}", "{key} at {now}"}, &clock)
	got := template.Append(template.Append(nil, 7), 12345678)
	want := testkit.AppendCommand(nil, "X", "a:benchmark:id:00000007", "1790000000041", "benchmark:id:00000007 at 1790000000041")
	want = testkit.AppendCommand(want, "X", "a:benchmark:id:12345678", "1790000000042", "benchmark:id:12345678 at 1790000000042")
	if string(got) != string(want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
