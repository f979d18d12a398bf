package script

import (
	"container/list"

	"github.com/cellserver/cellserver/internal/util/lockorder"
)

const (
	// maxEvaluated is how many scripts Redis keeps of those that only EVAL has seen.
	maxEvaluated = 500
	// maxCacheBytes bounds those, and separately the ones from SCRIPT LOAD.
	maxCacheBytes = 128 << 20
)

// A Cache keeps compiled scripts, and drops the least recently used. Its zero
// value is empty, and any goroutine may use it.
type Cache struct {
	lock              lockorder.Mutex[lockorder.Leaf] // guards the rest
	entries           map[SHA]*entry
	evaluated, loaded shelf
}

// A shelf is the scripts that compete for the same room.
type shelf struct {
	byUse list.List // of *Script, the latest first
	bytes int
}

type entry struct {
	script *Script
	shelf  *shelf
	place  *list.Element
}

// Find returns the script that a client names, in any letter case, or nil.
func (c *Cache) Find(name []byte) *Script {
	var sha SHA
	if len(name) != len(sha) {
		return nil
	}
	for i, b := range name {
		if 'A' <= b && b <= 'F' {
			b += 'a' - 'A'
		}
		sha[i] = b
	}
	return c.use(sha)
}

func (c *Cache) use(sha SHA) *Script {
	c.lock.Lock()
	defer c.lock.Unlock()
	e := c.entries[sha]
	if e == nil {
		return nil
	}
	e.shelf.byUse.MoveToFront(e.place)
	return e.script
}

// Compile returns the script with this text. One that is loaded, as by SCRIPT
// LOAD, is not pushed out by those that are not.
func (c *Cache) Compile(text []byte, load bool) (s *Script, err error) {
	sha := Sum(text)
	s = c.use(sha)
	if s != nil && !load {
		return s, nil
	}
	if s == nil {
		if s, err = newScript(sha, string(text)); err != nil {
			return nil, err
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
		c.remove(c.entries[to.byUse.Back().Value.(*Script).SHA])
	}
	if c.entries == nil {
		c.entries = map[SHA]*entry{}
	}
	c.entries[s.SHA] = &entry{s, to, to.byUse.PushFront(s)}
	to.bytes += s.size
}

func (c *Cache) remove(e *entry) {
	delete(c.entries, e.script.SHA)
	e.shelf.byUse.Remove(e.place)
	e.shelf.bytes -= e.script.size
}

// Flush drops every script.
func (c *Cache) Flush() {
	c.lock.Lock()
	defer c.lock.Unlock()
	c.entries, c.evaluated, c.loaded = nil, shelf{}, shelf{}
}

// Size returns the number of scripts and an estimate of their memory.
func (c *Cache) Size() (scripts, bytes int) {
	c.lock.Lock()
	defer c.lock.Unlock()
	return len(c.entries), c.evaluated.bytes + c.loaded.bytes
}
