package cuckoo

import (
	"io"

	"github.com/cellserver/cellserver/internal/util/pageview"
)

// A View is a filter as it was at one moment. One goroutine may use it while another uses the filter.
type View struct {
	Header Header
	// Reader gives all the slots once, in the order of their offsets.
	io.Reader
	parts []*pageview.View
}

// View returns the filter as it is now. A filter has one view at a time: this closes the last one.
func (f *Filter) View() *View {
	v := &View{Header: f.Header(), parts: make([]*pageview.View, len(f.subFilters))}
	readers := make([]io.Reader, len(f.subFilters))
	for i := range f.subFilters {
		s := &f.subFilters[i]
		if s.view != nil {
			s.view.Close()
		}
		s.view = pageview.Of(s.slots)
		v.parts[i], readers[i] = s.view, s.view
	}
	v.Reader = io.MultiReader(readers...)
	return v
}

// Close frees what the view has kept, and gives the filter its full speed back.
func (v *View) Close() {
	for _, part := range v.parts {
		part.Close()
	}
}
