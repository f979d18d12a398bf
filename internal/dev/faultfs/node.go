package faultfs

import (
	"maps"
	"slices"
)

const sectorSize = 512

// A node is a file or a folder: as programs see it, as it was last synced, and
// the steps between the two.
type node struct {
	entries, syncedEntries map[string]*node // nil for a file
	entryChanges           []entryChange

	data, syncedData       []byte
	version, syncedVersion int // count writes and truncations
	sectorChanges          []sectorChange
}

// An entryChange creates, removes or renames. A name that does not apply is empty.
type entryChange struct {
	node     *node
	from, to string
}

// A sectorChange holds a sector as one write or truncation left it.
type sectorChange struct {
	version, offset int
	content         []byte
}

func newFolder() *node {
	return &node{entries: map[string]*node{}, syncedEntries: map[string]*node{}}
}

func (c entryChange) apply(entries map[string]*node) {
	if entries[c.from] == c.node {
		delete(entries, c.from)
	}
	if c.to != "" {
		entries[c.to] = c.node
	}
}

func (c sectorChange) apply(data []byte) {
	if c.offset < len(data) {
		copy(data[c.offset:], c.content)
	}
}

func (n *node) change(c entryChange) {
	c.apply(n.entries)
	n.entryChanges = append(n.entryChanges, c)
}

func (n *node) syncEntries() { n.syncedEntries, n.entryChanges = maps.Clone(n.entries), nil }

func (n *node) write(p []byte, offset int) {
	if len(p) > 0 {
		n.data = resize(n.data, max(len(n.data), offset+len(p)))
		copy(n.data[offset:], p)
		n.touch(offset, offset+len(p))
	}
}

func (n *node) truncate(size int) {
	before := len(n.data)
	n.data = resize(n.data, size)
	n.touch(size, before)
}

func (n *node) touch(start, end int) {
	n.version++
	for offset := start - start%sectorSize; offset < end; offset += sectorSize {
		content := make([]byte, sectorSize)
		copy(content, n.data[min(offset, len(n.data)):])
		n.sectorChanges = append(n.sectorChanges, sectorChange{n.version, offset, content})
	}
}

// store puts on the disk the changes up to a version, at which the file had the given size.
func (n *node) store(version, size int) {
	if version < n.syncedVersion {
		return
	}
	n.syncedVersion, n.syncedData = version, resize(n.syncedData, size)
	for _, c := range n.sectorChanges {
		if c.version <= version {
			c.apply(n.syncedData)
		}
	}
}

// forget makes the changes up to a version no longer wait for the disk.
func (n *node) forget(version int) {
	n.sectorChanges = slices.DeleteFunc(n.sectorChanges, func(c sectorChange) bool { return c.version <= version })
}

// resize cuts data or pads it with zeros.
func resize(data []byte, size int) []byte {
	return append(data, make([]byte, max(0, size-len(data)))...)[:size]
}
