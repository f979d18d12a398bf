package policyfile

import (
	"bytes"
	"log/slog"

	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/internal/limit/watch"
	"github.com/cellserver/cellserver/internal/limit/yamlfile"
)

// Open puts the file's policies in force, or fails as [Load] does. The watcher keeps the catalog in step with the file.
func Open(path string, catalog *limit.Catalog, log *slog.Logger) (*watch.Watcher, error) {
	return watch.Open(path, &source{path: path, catalog: catalog}, watch.Names{Topic: "policy", Kind: "file", Items: "policies"}, log)
}

// A source compares contents, since events and times of change miss a swapped
// link, a mount from elsewhere, or two writes in one tick.
type source struct {
	path    string
	catalog *limit.Catalog

	buffer  bytes.Buffer
	content []byte
	err     error
}

func (s *source) Look() (changed bool) {
	err := yamlfile.Read(s.path, maxFileSize, &s.buffer)
	if watch.SameFault(err, s.err) && (err != nil || bytes.Equal(s.buffer.Bytes(), s.content)) {
		return false
	}
	s.content, s.err = bytes.Clone(s.buffer.Bytes()), err
	return true
}

func (s *source) Decode() (watch.Edition, error) {
	if s.err != nil {
		return watch.Edition{}, s.err
	}
	file, err := parse(s.path, s.content, &s.catalog.Calendars)
	enforce := func() { s.catalog.Replace(file.Policies) }
	return watch.Edition{Version: file.Version, Size: len(file.Policies), Enforce: enforce}, err
}
