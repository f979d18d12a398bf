package persistence

import (
	"fmt"

	"github.com/cellserver/cellserver/internal/rdb"
	"github.com/cellserver/cellserver/keyspace"
)

// A destination takes what a snapshot holds.
type destination struct {
	key     func(*rdb.Key)
	library func(source string) error
}

func (l *loader) intoMemory() destination {
	return destination{l.restore, func(source string) error {
		l.resume()
		defer l.pause()
		return l.store.host.Libraries.Add(source)
	}}
}

func (l *loader) nowhere() destination {
	return destination{func(*rdb.Key) {}, l.store.host.Libraries.NewRehearsal()}
}

// addLibraries comes after the checksum, so that a damaged source is neither run nor taken for an unsupported one.
func (l *loader) addLibraries(path string, sources []string, to destination, damaged bool) error {
	const kind = "library of functions"
	for _, source := range sources {
		err := to.library(source)
		if err == nil {
			continue
		}
		err = fmt.Errorf("the %s that begins %.60q cannot be loaded: %w", kind, source, err)
		if damaged {
			l.losses = append(l.losses, inFile(path, err).Error())
		} else if err := l.unsupported(path, kind, err); err != nil {
			return err
		}
	}
	return nil
}

// changes counts those to keys and to libraries. Its transaction is as for [keyspace.Tx.Totals].
func (s *Store) changes(tx *keyspace.Tx) int64 {
	changes, _ := tx.Totals()
	return changes + s.host.Libraries.Changes()
}

// isEmpty needs tx to be exclusive.
func (s *Store) isEmpty(tx *keyspace.Tx) bool {
	return s.countKeys(tx) == 0 && len(s.host.Libraries.Sources()) == 0
}
