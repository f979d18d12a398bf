package engine

import (
	"maps"
	"slices"
	"sync/atomic"

	"github.com/cellserver/cellserver/resp"
)

// maxGathered bounds the bytes of the names that wait, while a script changes key after key.
const maxGathered = 1 << 20

// A broadcast gathers the keys that a batch changes, so that each prefix's audience gets one invalidation.
type broadcast struct {
	// changers has, for each prefix and key, the only session that changed the key, or else nil.
	changers map[string]map[string]any
	bytes    int
	any      atomic.Bool
}

// gather needs the table's lock.
func (t *trackingTable) gather(name []byte, by any) {
	b := &t.gathered
	for prefix := range t.prefixes {
		if len(name) < len(prefix) || string(name[:len(prefix)]) != prefix {
			continue
		}
		b.add(prefix, string(name), by)
	}
	if b.bytes > maxGathered {
		t.sendGathered()
	}
}

func (b *broadcast) add(prefix, name string, by any) {
	const entrySize = 48
	if b.changers == nil {
		b.changers = map[string]map[string]any{}
		b.any.Store(true)
	}
	if b.changers[prefix] == nil {
		b.changers[prefix] = map[string]any{}
	}
	switch earlier, isIn := b.changers[prefix][name]; {
	case !isIn:
		b.bytes += len(name) + entrySize
	case earlier != by:
		by = nil
	}
	b.changers[prefix][name] = by
}

// broadcast must follow every change, before its goroutine next waits.
func (t *trackingTable) broadcast() {
	if !t.gathered.any.Load() {
		return
	}
	t.lock.Lock()
	defer t.lock.Unlock()
	t.sendGathered()
}

func (t *trackingTable) sendGathered() {
	b := &t.gathered
	for _, prefix := range slices.Sorted(maps.Keys(b.changers)) {
		changers := b.changers[prefix]
		names := slices.Sorted(maps.Keys(changers))
		for _, s := range t.prefixes[prefix].sessions {
			if s.profile.Tracking.NoLoop {
				s.invalidateKeys(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return changers[name] == s }))
			} else {
				s.invalidateKeys(names)
			}
		}
	}
	b.changers, b.bytes = nil, 0
	b.any.Store(false)
}

func (s *Session) invalidateKeys(names []string) {
	if len(names) == 0 {
		return
	}
	s.invalidate(func(w *resp.Writer) {
		w.Array(len(names))
		for _, name := range names {
			w.BulkString(name)
		}
	})
}
