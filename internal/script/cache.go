package script

import (
	"container/list"
	"encoding/binary"
	"sync/atomic"

	"github.com/cellserver/cellserver/internal/util/lockorder"
	"github.com/cellserver/cellserver/internal/util/words"
)

const (
	// maxEvaluated is how many scripts Redis keeps of those that only EVAL has seen.
	maxEvaluated = 500
	// maxCacheBytes bounds those, and separately the ones from SCRIPT LOAD.
	maxCacheBytes = 128 << 20
	// longSource is the length from which scripts are compiled one at a time, since that takes a hundred times their size.
	// An ordinary script is shorter, and must not wait with its shards held.
	longSource = 32 << 10
)

// A Cache keeps compiled scripts, and drops the oldest that has not been used since it
// was last considered. Its zero value is empty, and any goroutine may use it.
type Cache struct {
	// KeepsSources is set before any use, by a node that may have to pass its scripts on.
	KeepsSources bool

	// recent has entries by the start of their names, so that a hit takes no lock. It changes under lock.
	recent [1024]atomic.Pointer[entry]

	compiling lockorder.Mutex[lockorder.Script] // is held for a long source

	lock              lockorder.Mutex[lockorder.Leaf] // guards the rest
	entries           map[SHA]*entry
	evaluated, loaded shelf
}

// A shelf is the scripts that compete for the same room.
type shelf struct {
	byUse list.List // of *entry, the latest first
	bytes int
}

type entry struct {
	script *Script
	shelf  *shelf
	place  *list.Element
	used   atomic.Bool // written only when it changes, since all cores read it
}

// Find returns the script that a client names, in any letter case, or nil.
func (c *Cache) Find(name []byte) *Script {
	var sha SHA
	if len(name) != len(sha) {
		return nil
	}
	if s := c.use((*SHA)(name)); s != nil {
		return s
	}
	for i, b := range name {
		sha[i] = words.Lower(b)
	}
	return c.use(&sha)
}

func (c *Cache) recentSlot(sha *SHA) *atomic.Pointer[entry] {
	const goldenRatio = 0x9e3779b97f4a7c15 // brings all eight digits into the high bits
	return &c.recent[binary.LittleEndian.Uint64(sha[:])*goldenRatio>>54%uint64(len(c.recent))]
}

func (c *Cache) use(sha *SHA) *Script {
	e := c.recentSlot(sha).Load()
	if e == nil || e.script.SHA != *sha {
		e = c.lookUp(sha)
	}
	if e == nil {
		return nil
	}
	if !e.used.Load() {
		e.used.Store(true)
	}
	return e.script
}

func (c *Cache) lookUp(sha *SHA) *entry {
	c.lock.Lock()
	defer c.lock.Unlock()
	e := c.entries[*sha]
	if e != nil {
		c.recentSlot(sha).Store(e)
	}
	return e
}

// Compile returns the script with this text. One that is loaded, as by SCRIPT
// LOAD, is not pushed out by those that are not.
func (c *Cache) Compile(text []byte, load bool) (s *Script, err error) {
	sha := Sum(text)
	s = c.use(&sha)
	if s == nil && len(text) >= longSource {
		c.compiling.Lock()
		defer c.compiling.Unlock()
		s = c.use(&sha)
	}
	if s != nil && !load {
		return s, nil
	}
	if s == nil {
		if s, err = newScript(sha, string(text)); err != nil {
			return nil, err
		}
		if c.KeepsSources {
			s.source, s.size = string(text), s.size+len(text)
		}
	}
	c.add(s, load)
	return s, nil
}

func (c *Cache) add(s *Script, load bool) {
	c.lock.Lock()
	defer c.lock.Unlock()
	if old := c.entries[s.SHA]; old != nil {
		load = load || old.shelf == &c.loaded
		c.remove(old)
	}
	to := &c.evaluated
	if load {
		to = &c.loaded
	}
	for to.byUse.Len() > 0 && (to.bytes+s.size > maxCacheBytes || !load && to.byUse.Len() >= maxEvaluated) {
		c.remove(to.leastUsed())
	}
	if c.entries == nil {
		c.entries = map[SHA]*entry{}
	}
	e := &entry{script: s, shelf: to}
	e.place = to.byUse.PushFront(e)
	c.entries[s.SHA] = e
	to.bytes += s.size
}

// leastUsed moves the entries that have been used to the front, until it meets one that has not.
func (s *shelf) leastUsed() *entry {
	for range s.byUse.Len() {
		wasUsed := s.byUse.Back().Value.(*entry).used.Swap(false)
		if !wasUsed {
			break
		}
		s.byUse.MoveToFront(s.byUse.Back())
	}
	return s.byUse.Back().Value.(*entry)
}

func (c *Cache) remove(e *entry) {
	c.recentSlot(&e.script.SHA).CompareAndSwap(e, nil)
	delete(c.entries, e.script.SHA)
	e.shelf.byUse.Remove(e.place)
	e.shelf.bytes -= e.script.size
}

// Flush drops every script.
func (c *Cache) Flush() {
	c.lock.Lock()
	defer c.lock.Unlock()
	c.entries, c.evaluated, c.loaded = nil, shelf{}, shelf{}
	for i := range c.recent {
		c.recent[i].Store(nil)
	}
}

// Sources returns the text of every script, if the cache KeepsSources.
func (c *Cache) Sources() (sources []string) {
	c.lock.Lock()
	defer c.lock.Unlock()
	for _, e := range c.entries {
		sources = append(sources, e.script.source)
	}
	return sources
}

// Size returns the number of scripts and an estimate of their memory.
func (c *Cache) Size() (scripts, bytes int) {
	c.lock.Lock()
	defer c.lock.Unlock()
	return len(c.entries), c.evaluated.bytes + c.loaded.bytes
}
