package persistence_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/faultfs"
)

// seeNumbers records a thousand items at a time, with entries so wide that few make a large key.
func seeNumbers(c *client, first, thousands int) {
	for n := first; n < first+thousands; n++ {
		c.do("CL.SEEN seen 600000 1e-15" + numbersFrom(n*1000, 1000))
	}
}

func numbersFrom(first, count int) string {
	var items strings.Builder
	for i := range count {
		fmt.Fprint(&items, " ", first+i)
	}
	return " ITEMS" + items.String()
}

// testdata/seen1 stands for the folders that users have, so neither it nor what is expected of it may change.
// Its keys were written at epoch, and in the log at version1Stopped.
func TestVersion1OfSeenKeysOpens(t *testing.T) {
	for name, removed := range map[string][]string{"log": {"dump.rdb"}, "snapshot": {"cellserver-log"}} {
		s := startOnDisk(t, "--dir", copyFixture(t, "testdata/seen1", removed), "--save", "")
		for _, want := range []struct {
			key                string
			first, count, seen int
		}{
			{"small", 0, 10, 3}, {"late", 0, 10, 3}, {"parts", 0, 9000, 9000}, {"parts", 9000, 8000, 8000}, {"parts", 17000, 100, 0},
			{"mixed", 0, 600, 0}, {"mixed", 600, 800, 800},
		} {
			replies := s.do("CL.SEEN " + want.key + " 60000 0.001 PEEK" + numbersFrom(want.first, want.count))
			if seen := strings.Count(replies, ":1"); seen != want.seen {
				t.Errorf("from the %s, %+v: %d are seen", name, want, seen)
			}
		}
		s.expect("PTTL small\nPTTL mixed", ":50001 :60001")
	}
}

func TestALargeSeenKeyIsSavedAndMovedAsItWas(t *testing.T) {
	s := startWithoutLog(t)
	seeNumbers(s.client, 0, 50)
	want, other, changes := s.read(), connect(t, s.engine), 0
	change := func() {
		changes++
		seeNumbers(other, 45+changes, 1)
	}
	s.files.SetHook(func(op faultfs.Op) error {
		if op.Kind == faultfs.Write {
			change()
		}
		return nil
	})
	s.expect("SAVE", "+OK")
	expectData(t, s.files.PowerCut(0), want)
	whileSaving := changes

	s = startWithoutLog(t)
	seeNumbers(s.client, 0, 50)
	want, other = s.read(), s.client
	commands := s.export(change)
	if whileSaving < 2 || changes < whileSaving+2 || string(commands[1][0]) != "CL.SEENLOAD" {
		t.Errorf("%d changes came while it was saved, and %d in all; the second command is %s", whileSaving, changes, commands[1][0])
	}
	receiver := start(t, faultfs.New(dataDir))
	receiver.follow(commands)
	if differences := receiver.read().differences(want); differences != "" {
		t.Error(differences)
	}
	expectData(t, receiver.files.Kill(), want)
}
