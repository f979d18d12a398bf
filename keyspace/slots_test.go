package keyspace

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/slot"
)

// Keys with the tag {b} are in slot 3300, and those with {a} in slot 15495.
const ownSlot, foreignSlot = 3300, 15495

// runWithForeignKeys has one key of its own, among many of another node's.
func runWithForeignKeys(t *testing.T, expiry int64, test func(t *testing.T, f *fixture)) {
	run(t, func(t *testing.T, f *fixture) {
		f.ks.ArrangeBySlot()
		f.Exclusively(func() { f.SetForeign(slot.Between(8192, slot.Count-1)) })
		f.Begin(AllShards)
		f.SetString(f.key("{b}"), []byte("v"), expiry)
		for i := range 3000 {
			f.SetString(f.key(fmt.Sprint("{a}", i, strings.Repeat("x", i%300))), []byte("v"), expiry)
		}
		f.after(0)
		f.effects = nil
		test(t, f)
	})
}

func (f *fixture) expectInSlots(t *testing.T, own, foreign int) {
	t.Helper()
	if f.CountInSlot(ownSlot) != own || f.CountInSlot(foreignSlot) != foreign {
		t.Errorf("%d own keys and %d foreign ones, want %d and %d", f.CountInSlot(ownSlot), f.CountInSlot(foreignSlot), own, foreign)
	}
}

func TestWalksLeaveOutForeignKeys(t *testing.T) {
	runWithForeignKeys(t, NoExpiry, func(t *testing.T, f *fixture) {
		var found []string
		f.Keys(func(name []byte) { found = append(found, string(name)) })
		f.Scan(0, 1e6, func(name []byte, _ Value) { found = append(found, string(name)) })
		random, _ := f.RandomKey()
		if found = append(found, string(random)); !slices.Equal(found, []string{"{b}", "{b}", "{b}"}) {
			t.Errorf("found %.100q", found)
		}
	})
}

// A later change from the slot's owner may still lift the expiry, or build on the value.
func TestForeignKeysNeitherExpireNorAreEvicted(t *testing.T) {
	runWithForeignKeys(t, startMillis+5, func(t *testing.T, f *fixture) {
		f.after(time.Second)
		f.Exclusively(f.ReclaimAll)
		f.ks.SetBounds(config.Memory{MaxMemory: 1, Policy: "allkeys-lru", Samples: 5})
		if f.MakeRoom() {
			t.Error("there is said to be room")
		}
		f.after(0)
		f.expectInSlots(t, 0, 3000)

		f.Exclusively(func() {
			f.SetForeign(slot.Set{})
			f.ReclaimAll()
		})
		f.after(0)
		f.expectInSlots(t, 0, 0)
	})
}

func TestRemovingForeignKeys(t *testing.T) {
	runWithForeignKeys(t, NoExpiry, func(t *testing.T, f *fixture) {
		f.Release()
		if f.RemoveForeign(func() bool { return len(f.effects) == 0 }) {
			t.Error("it has gone on without leave")
		}
		if !f.RemoveForeign(func() bool { return true }) {
			t.Error("it has not finished")
		}
		f.after(0)
		f.expectInSlots(t, 1, 0)
		if deleted := strings.Count(strings.Join(f.effects, ""), "[DEL {a}"); deleted != 3000 || len(f.effects) < 10 {
			t.Errorf("%d deletions were passed on, in %d transactions", deleted, len(f.effects))
		}
	})
}
