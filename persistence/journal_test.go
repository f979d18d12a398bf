package persistence

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/cellserver/cellserver/internal/vfs"
	"github.com/cellserver/cellserver/keyspace"
)

// A write may look at the journal between its closing and its removal, as the log is turned off.
func TestAClosedJournalRefusesNoWrite(t *testing.T) {
	file, err := vfs.Disk{}.OpenFile(filepath.Join(t.TempDir(), "log"), os.O_CREATE|os.O_RDWR)
	if err != nil {
		t.Fatal(err)
	}
	var s Store
	j := newJournal(&segment{File: file}, slog.New(slog.DiscardHandler))
	s.journal.Store(j)
	j.close()
	if fault, _ := s.Faults(); fault != nil {
		t.Error(fault)
	}
}

func TestAFullFrameAsksToBeWritten(t *testing.T) {
	filled := make(chan struct{}, 1)
	j := newJournal(new(segment), slog.New(slog.DiscardHandler))
	j.filled = filled
	for _, want := range []int{0, 1, 1} {
		j.append(keyspace.Effects{Commands: make([]byte, fullFrame*2/3)})
		if len(filled) != want {
			t.Errorf("%d signals at %d bytes", len(filled), len(j.open.Buf))
		}
	}
}
