package keyspace

import "runtime"

// lock is Lock that tries for longer before it sleeps. A script holds its shards for some
// microseconds, which is more than Lock waits for, and less than it takes to be woken.
func (s *shard) lock() {
	locked := s.TryLock()
	if !locked {
		s.awaitLock()
	}
}

func (s *shard) awaitLock() {
	const tries = 10_000 // about 10 microseconds
	if runtime.GOMAXPROCS(0) > 1 {
		for range tries {
			locked := s.TryLock()
			if locked {
				return
			}
		}
	}
	s.Lock()
}
