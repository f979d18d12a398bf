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
		var items strings.Builder
		for i := range 1000 {
			fmt.Fprint(&items, " ", n*1000+i)
		}
		c.do("CL.SEEN seen 600000 1e-15 ITEMS" + items.String())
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
