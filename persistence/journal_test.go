package persistence

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/cellserver/cellserver/internal/vfs"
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
