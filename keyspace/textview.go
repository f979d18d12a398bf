package keyspace

import "github.com/cellserver/cellserver/internal/util/pageview"

// A textView reads a long string as it was at one moment.
type textView struct {
	pages    *pageview.View
	snapshot *Snapshot
	first    *byte // its key among the snapshot's views
}

func (v *textView) Read(into []byte) (int, error) { return v.pages.Read(into) }

func (v *textView) Close() error {
	v.snapshot.views.CompareAndDelete(v.first, v)
	v.pages.Close()
	v.first = nil // which would keep the string alive
	return nil
}
