package commands

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/internal/slot"
)

func encodedCharge(key string, cost int64) string {
	q := limit.Question{Key: []byte(key), Limit: 9, Period: time.Hour, Cost: cost}
	return string(q.Append(nil))
}

// expectOutcomes takes what remains for each answer, and the code of each error.
func (n *testNode) expectOutcomes(t *testing.T, want string, questions ...string) {
	t.Helper()
	var got []string
	for _, item := range n.ask(append([]string{"CL.PEER", "DECIDE"}, questions...)...).Items {
		var a limit.Answer
		if item.IsError() {
			got = append(got, strings.Fields(item.Text)[0])
		} else if a.Decode([]byte(item.Text)) == nil {
			got = append(got, strconv.FormatInt(a.Remaining, 10))
		}
	}
	if strings.Join(got, " ") != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAPeersQuestionsFailOneByOne(t *testing.T) {
	n := newTestNode(t)
	n.inner.Host().Clock.Freeze()
	n.expect("SADD {b}set x", ":1")
	n.expectOutcomes(t, "8 ERR MOVED WRONGTYPE ERR 7", encodedCharge("b", 1), "", encodedCharge("a", 1), encodedCharge("{b}set", 1), "\x00\x02\x02\x00\x00\x01b\x00", encodedCharge("b", 1))
	n.expectOutcomes(t, "9 0", encodedCharge("b", math.MinInt64), encodedCharge("b", math.MaxInt64))
	if failed := n.inner.FailedDecisions(); failed["wrongtype"] != 1 || failed["other"] != 1 {
		t.Errorf("counted as %v", failed)
	}
	tooMany := slices.Repeat([]string{encodedCharge("{b}new", 1)}, limit.MaxQuestionsSent+1)
	if reply := n.ask(append([]string{"CL.PEER", "DECIDE"}, tooMany...)...); !reply.IsError() {
		t.Errorf("got %.40q", reply.Wire)
	}
	n.expect("EXISTS {b}new", ":0")
}

func TestAPeersHeldQuestionsArePutOffInOrder(t *testing.T) {
	n := newTestNode(t)
	n.inner.Host().Clock.Freeze()
	n.view.Held = slot.Between(3300, 3300)
	n.assume()
	n.expectOutcomes(t, "TRYAGAIN 8", encodedCharge("b", 1), encodedCharge("c", 1))
	n.expect("CLIENT PAUSE 60000 WRITE", "+OK")
	n.expectOutcomes(t, "8 TRYAGAIN TRYAGAIN 9", encodedCharge("c", 0), encodedCharge("c", 1), encodedCharge("c", 0), encodedCharge("{c}other", 0))
	if failed := n.inner.FailedDecisions(); failed["other"] != 0 {
		t.Errorf("counted as %v", failed)
	}
}
