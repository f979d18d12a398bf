package compat_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// relaxation says whether two replies of one type, whose bytes differ, still agree.
type relaxation func(p *pair, got, want testkit.Reply) bool

func exactly(*pair, testkit.Reply, testkit.Reply) bool { return false }

// unordered is for an array, or a set, whose order is unspecified.
func unordered(_ *pair, got, want testkit.Reply) bool { return sameGroups(got, want, 1) }

// unorderedPairs is for a map, or the flat array that stands for one.
func unorderedPairs(_ *pair, got, want testkit.Reply) bool { return sameGroups(got, want, 2) }

func sameGroups(got, want testkit.Reply, size int) bool {
	sorted := func(reply testkit.Reply) []string {
		groups := make([]string, (len(reply.Items)+size-1)/size)
		for i, item := range reply.Items {
			groups[i/size] += item.Wire
		}
		slices.Sort(groups)
		return groups
	}
	return len(want.Items) > 0 && slices.Equal(sorted(got), sorted(want))
}

// anyValue is for what each server chooses for itself, such as an id or a random key.
func anyValue(_ *pair, _, want testkit.Reply) bool { return want.Kind != '+' }

// anyItems is for an array of such values: their number and types must agree.
func anyItems(p *pair, got, want testkit.Reply) bool {
	return len(want.Items) > 0 && slices.EqualFunc(got.Items, want.Items, func(got, want testkit.Reply) bool {
		return p.agree(anyValue, got, want)
	})
}

// exceptFields is for a map in which the named fields are each server's own.
func exceptFields(names ...string) relaxation {
	return func(p *pair, got, want testkit.Reply) bool {
		return itemsAgree(p, got, want, func(i int) relaxation {
			if i%2 == 1 && slices.Contains(names, want.Items[i-1].Text) {
				return anyValue
			}
			return exactly
		})
	}
}

// asQueued is for EXEC: each reply has the relaxation of its own command.
func asQueued(p *pair, got, want testkit.Reply) bool {
	return len(want.Items) == len(p.queued) && itemsAgree(p, got, want, func(i int) relaxation { return p.queued[i] })
}

func itemsAgree(p *pair, got, want testkit.Reply, relaxationOf func(i int) relaxation) bool {
	if len(got.Items) != len(want.Items) || len(want.Items) == 0 {
		return false
	}
	for i := range want.Items {
		if !p.agree(relaxationOf(i), got.Items[i], want.Items[i]) {
			return false
		}
	}
	return true
}

// withinDrift is for a time to live. The servers read their clocks at different
// moments, both when it is set and when it is read, and each rounds on its own.
func withinDrift(unit time.Duration) relaxation {
	return func(p *pair, got, want testkit.Reply) bool {
		drift := int64((2*p.slowest+2*time.Millisecond)/unit) + 1
		return got.Int > 0 && want.Int > 0 && max(got.Int-want.Int, want.Int-got.Int) <= drift
	}
}

// deadlineWithinDrift is for an expiry time. One that was given as a date must be exact.
func deadlineWithinDrift(unit time.Duration) relaxation {
	return func(p *pair, got, want testkit.Reply) bool {
		return want.Int < firstFixedDate*int64(time.Second/unit) && withinDrift(unit)(p, got, want)
	}
}

func TestRelaxationsLetThroughOnlyWhatTheyName(t *testing.T) {
	p := &pair{comparison: &comparison{slowest: 10 * time.Millisecond}, queued: []relaxation{exactly, anyValue}}
	date := strconv.Itoa(firstFixedDate)
	for _, tc := range []struct {
		relax               relaxation
		want, near, farther string
	}{
		{exactly, ":1", ":1", ":2"},
		{unordered, "*2 +a +b", "*2 +b +a", "*2 +a +a"},
		{unordered, "~2 +a +b", "~2 +b +a", "*2 +a +b"},
		{unorderedPairs, "%2 +a :1 +b :2", "%2 +b :2 +a :1", "%2 +a :2 +b :1"},
		{anyValue, "$1 a", "$1 b", "$-1"},
		{anyValue, "-ERR", "-ERR", "-OTHER"},
		{anyItems, "*1 :1", "*1 :2", "*1 +2"},
		{exceptFields("id"), "%2 +id :1 +n :1", "%2 +id :2 +n :1", "%2 +id :1 +n :2"},
		{asQueued, "*2 :1 :1", "*2 :1 :2", "*2 :2 :1"},
		{withinDrift(time.Millisecond), ":5000", ":4980", ":4900"},
		{withinDrift(time.Second), ":-1", ":-1", ":-2"},
		{deadlineWithinDrift(time.Second), ":" + date, ":" + date, ":" + strconv.Itoa(firstFixedDate+1)},
	} {
		decode := func(lines string) testkit.Reply {
			reply, err := testkit.Decode(strings.ReplaceAll(lines+" ", " ", "\r\n"))
			if err != nil {
				t.Fatal(err)
			}
			return reply
		}
		if want := decode(tc.want); !p.agree(tc.relax, decode(tc.near), want) || p.agree(tc.relax, decode(tc.farther), want) {
			t.Errorf("%q must agree with %q and not with %q", tc.want, tc.near, tc.farther)
		}
	}
}
