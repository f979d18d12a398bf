package config

import (
	"log/slog"
	"sync/atomic"

	"github.com/cellserver/cellserver/internal/util/lockorder"
)

// A Store holds the settings of a running server.
type Store struct {
	changing lockorder.Mutex[lockorder.Settings] // guards the replacing of current, and the writing of its files
	current  atomic.Pointer[Settings]
}

// NewStore starts from the given settings.
func NewStore(settings *Settings) *Store {
	store := new(Store)
	store.current.Store(settings)
	return store
}

// Load returns the current settings, which must not be changed.
func (s *Store) Load() *Settings { return s.current.Load() }

// Update lets change edit a copy, which takes effect whole unless change fails.
func (s *Store) Update(change func(*Settings) error) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	next := *s.Load()
	if err := change(&next); err != nil {
		return err
	}
	s.current.Store(&next)
	return nil
}

// Level makes the store a [slog.Leveler] that follows the loglevel setting.
func (s *Store) Level() slog.Level { return s.Load().Level() }
