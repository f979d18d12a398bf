package keyspace

import "runtime"

// With one core, the holder of a lock cannot run while another goroutine tries for it.
var hasSeveralCores = runtime.NumCPU() > 1

// lockEagerly is Lock that tries for longer before it sleeps. A script holds its shards for some
// microseconds, which is more than Lock waits for, and less than it takes to be woken.
func (s *shard) lockEagerly() {
	const tries = 10_000 // about 10 microseconds
	locked := s.TryLock()
	if !locked && runtime.GOMAXPROCS(0) > 1 {
		for try := 0; try < tries && !locked; try++ {
			locked = s.TryLock()
		}
	}
	if !locked {
		s.Lock()
	}
}
