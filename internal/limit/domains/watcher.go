package domains

import (
	"bytes"
	"log/slog"
	"slices"
	"sync/atomic"

	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/internal/limit/reload"
)

const (
	// bytesPerLook is how much may be read, on average, of files that look unchanged.
	bytesPerLook = 256 << 10
	// bytesPerOpening is what opening a file counts as.
	bytesPerOpening = 16 << 10
)

// Load reads a folder from the real disk. With merge, several files may have one domain.
// An error gives the path, the line if there is one, and the cause.
func Load(dir string, merge bool, catalog *limit.Catalog) (*Set, error) {
	s := source{dir: dir, merge: merge, catalog: catalog}
	s.Look()
	return s.decode()
}

// Open puts the folder in force, or fails as [Load] does. The watcher keeps inForce in step with the folder.
func Open(dir string, merge bool, catalog *limit.Catalog, inForce *atomic.Pointer[Set], log *slog.Logger) (*reload.Watcher, error) {
	s := &source{dir: dir, merge: merge, catalog: catalog, inForce: inForce, log: log}
	return reload.Open(dir, s, reload.Names{Topic: "ratelimit", Kind: "folder", Items: "limits"}, log)
}

// A source is the folder, and the policies that its files may name.
type source struct {
	dir     string
	merge   bool
	catalog *limit.Catalog
	inForce *atomic.Pointer[Set]
	log     *slog.Logger

	listing  listing
	contents contents
	policies []*limit.Policy
	buffer   bytes.Buffer
	// readingDebt is paid off by looks. Only then are the files read although they look the same,
	// which finds what sizes and times miss, such as two writes in one tick.
	readingDebt int64
}

func (s *source) Look() (changed bool) {
	policies := s.catalog.All()
	policiesChanged := !slices.Equal(policies, s.policies)
	s.policies = policies
	return s.lookAtFiles() || policiesChanged
}

func (s *source) lookAtFiles() (changed bool) {
	now := list(s.dir)
	looksTheSame := now.looksLike(&s.listing)
	s.listing = now
	s.readingDebt -= bytesPerLook
	if looksTheSame && s.readingDebt > 0 {
		return false
	}
	s.readingDebt = now.size + bytesPerOpening*int64(len(now.files))
	before := s.contents
	s.contents = now.read(before, &s.buffer)
	return !s.contents.equals(before)
}

func (s *source) Decode() (reload.Edition, error) {
	set, err := s.decode()
	if err != nil {
		return reload.Edition{}, err
	}
	return reload.Edition{Version: set.Version, Size: set.LimitCount(), Enforce: func() { s.enforce(set) }}, nil
}

func (s *source) decode() (*Set, error) {
	if s.contents.err != nil {
		return nil, s.contents.err
	}
	d := newDecoder(s.merge, s.catalog)
	for _, warning := range s.listing.skipped {
		d.warn(warning)
	}
	if len(s.contents.files) == 0 {
		d.warn(s.dir + ": the folder has no files, so nothing is limited")
	}
	for _, f := range s.contents.files {
		if err := d.file(s.listing.path(f.name), f.content); err != nil {
			return nil, err
		}
	}
	d.set.Version = s.contents.version()
	return d.set, nil
}

func (s *source) enforce(set *Set) {
	if earlier := s.inForce.Load(); earlier != nil {
		set.countAs(earlier)
	}
	s.inForce.Store(set)
	for _, warning := range set.Warnings {
		s.log.Warn("the ratelimit folder may not do what is meant", "warning", warning)
	}
}
