package commands

import (
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// hugeDraws ask for too many elements, or for too many bytes.
func hugeDraws(c *testClient) []string {
	long := strings.Repeat("x", 60_000)
	c.do("SADD s a\nHSET h a " + long + "\nZADD z 1 a\nSADD long " + long)
	return []string{
		"SRANDMEMBER s -9223372036854775807", "SRANDMEMBER s -10000001", "SRANDMEMBER long -10000",
		"HRANDFIELD h -4611686018427387903 WITHVALUES", "HRANDFIELD h -10000 WITHVALUES", "ZRANDMEMBER z -99999999999 WITHSCORES",
	}
}

func TestAHugeNegativeCountIsRefusedWithoutAnOutputLimit(t *testing.T) {
	c := newLoneClient(t)
	for _, request := range hugeDraws(c) {
		for _, wrap := range []string{"", `EVAL "return redis.pcall(unpack(ARGV))" 0 `} {
			allocated := testkit.AllocatedBy(func() { c.expect(wrap+request, "-"+string(errTooManyDraws)) })
			if allocated > 4*megabyte {
				t.Errorf("%s allocates %d bytes", wrap+request, allocated)
			}
		}
	}
	c.expect("SRANDMEMBER none -9223372036854775807", "*0")
	if got := len(c.ask("HRANDFIELD", "h", "-100000").Items); got != 100_000 {
		t.Errorf("%d fields", got)
	}
}

func TestAHugeNegativeCountStopsAtTheOutputLimit(t *testing.T) {
	owner := newLoneClient(t, "--client-output-buffer-limit", "normal 1mb 0 0")
	for _, request := range append(hugeDraws(owner), "SRANDMEMBER s -1000000", "SRANDMEMBER long -100") {
		c := newTestClient(t, owner.engine)
		var replies string
		allocated := testkit.AllocatedBy(func() { replies = c.do(request) })
		if !c.aborted || replies != "" || allocated > 4*megabyte {
			t.Errorf("%s: aborted is %v, with %d bytes sent and %d allocated", request, c.aborted, len(replies), allocated)
		}
	}
}
