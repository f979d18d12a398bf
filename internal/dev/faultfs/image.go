package faultfs

import (
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"github.com/cellserver/cellserver/internal/vfs"
)

// Kill returns a copy as the next process would find it, without locks or a
// hook. What was not synced is there, and is still lost in a power cut.
func (f *FS) Kill() *FS {
	f.mu.Lock()
	defer f.mu.Unlock()
	return mount(f.root.clone(map[*node]*node{}))
}

// PowerCut returns one of the states that a loss of power could leave. Seed 0
// loses all that was not synced. Other seeds keep or lose each create, rename and
// remove by itself; and a file has any length between the synced and the written
// one, with each sector as it was at any time since the sync.
func (f *FS) PowerCut(seed uint64) *FS {
	f.mu.Lock()
	defer f.mu.Unlock()
	if seed == 0 {
		return mount(f.root.afterCut(func(int) int { return 0 }))
	}
	return mount(f.root.afterCut(rand.New(rand.NewPCG(seed, 0)).IntN))
}

func (n *node) clone(clones map[*node]*node) *node {
	if clones[n] != nil {
		return clones[n]
	}
	c := *n
	clones[n] = &c
	c.data, c.syncedData, c.sectorChanges = slices.Clone(n.data), slices.Clone(n.syncedData), slices.Clone(n.sectorChanges)
	c.entries, c.syncedEntries, c.entryChanges = maps.Clone(n.entries), maps.Clone(n.syncedEntries), slices.Clone(n.entryChanges)
	for _, entries := range []map[string]*node{c.entries, c.syncedEntries} {
		for name, child := range entries {
			entries[name] = child.clone(clones)
		}
	}
	for i, change := range c.entryChanges {
		c.entryChanges[i].node = change.node.clone(clones)
	}
	return &c
}

// afterCut takes its chances from choose, which returns a number below its argument.
func (n *node) afterCut(choose func(int) int) *node {
	if n.entries == nil {
		data := n.dataAfterCut(choose)
		return &node{data: data, syncedData: slices.Clone(data)}
	}
	folder := &node{entries: maps.Clone(n.syncedEntries)}
	for _, change := range n.entryChanges {
		if choose(2) == 1 {
			change.apply(folder.entries)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(folder.entries)) {
		folder.entries[name] = folder.entries[name].afterCut(choose)
	}
	folder.syncEntries()
	return folder
}

func (n *node) dataAfterCut(choose func(int) int) []byte {
	synced, written := len(n.syncedData), len(n.data)
	between := min(synced, written) + choose(max(synced, written)-min(synced, written)+1)
	size := []int{synced, written, written, between, between}[choose(5)]
	data := resize(slices.Clone(n.syncedData), size)
	keptOfFour := choose(5)
	for _, change := range n.sectorChanges {
		if choose(4) < keptOfFour {
			change.apply(data)
		}
	}
	return data
}

func mount(root *node) *FS {
	f := &FS{live: vfs.NewMemory(), root: root}
	if err := root.copyTo(f.live, "/"); err != nil {
		panic(err) // an empty Memory takes any tree
	}
	return f
}

func (n *node) copyTo(live *vfs.Memory, path string) error {
	if n.entries == nil {
		file, err := live.OpenFile(path, os.O_WRONLY|os.O_CREATE)
		if err == nil {
			_, err = file.WriteAt(n.data, 0)
		}
		return err
	}
	err := live.MkdirAll(path)
	for name, child := range n.entries {
		if err == nil {
			err = child.copyTo(live, filepath.Join(path, name))
		}
	}
	return err
}
