package engine

import (
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/cluster/layout"
	"github.com/cellserver/cellserver/internal/overview"
	"github.com/cellserver/cellserver/internal/slot"
)

func TestReadinessOfANodeOnItsWayIntoAShard(t *testing.T) {
	self, other := layout.Process{Node: "self", Run: "now"}, layout.Process{Node: "other", Run: "now"}
	earlier := layout.Process{Node: "self", Run: "earlier"}
	for name, test := range map[string]struct {
		recorded layout.Process
		mine     *layout.Shard
		want     string
	}{
		"not joined again": {earlier, nil, "not a member of its cluster"},
		"spare":            {self, nil, ""},
		"restarted":        {self, &layout.Shard{Primary: earlier}, "a primary that has restarted, and not taken its slots up again"},
		"synced earlier":   {self, &layout.Shard{Primary: other, Synced: []layout.Process{earlier}}, "a replica that has not synced"},
		"synced":           {self, &layout.Shard{Primary: other, Synced: []layout.Process{self}}, ""},
	} {
		view := &layout.View{State: layout.Unknown(), Self: self, Mine: test.mine}
		view.Nodes = []layout.Node{{ID: test.recorded.Node, Run: test.recorded.Run}}
		if got := whyUnreadyInCluster(view); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestHeldSlotsAreServedUntilOverdue(t *testing.T) {
	view := layout.Alone(layout.Process{Node: "self", Run: "now"})
	view.Held = slot.Between(0, 9)
	if served, why := countServedSlots(view), whyUnreadyInCluster(view); served != slot.Count || why != "" {
		t.Errorf("held: %d slots, unready for %q", served, why)
	}
	view.Overdue = true
	if served, why := countServedSlots(view), whyUnreadyInCluster(view); served != slot.Count-10 || why == "" {
		t.Errorf("overdue: %d slots, unready for %q", served, why)
	}
}

func TestAMovesFailureIsShortAndPrintable(t *testing.T) {
	got := describeMove(&layout.Layout{
		Shards: []layout.Shard{{ID: "a"}, {ID: "b"}},
		Move:   layout.Move{From: "b", To: "a", Slots: slot.Between(0, 9), Failures: 2, Failure: "\n" + strings.Repeat("x", 1000)},
	})
	want := overview.Move{From: 2, To: 1, Slots: 10, Failures: 2, Failure: `\n` + strings.Repeat("x", 255) + "…"}
	if *got != want {
		t.Errorf("got %+v", got)
	}
}
