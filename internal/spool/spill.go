package spool

import (
	"cmp"
	"fmt"
	"io"

	"github.com/cellserver/cellserver/internal/util/yield"
)

// The methods in this file move a Queue's bytes to its file and back. They need its lock, and give it up during I/O.

const (
	// keptFileSize is the most that an emptied file may take. One that is kept saves making another.
	keptFileSize = 16 << 20
	// The spiller gives way to requests after each turn, unless the queue has more than urgentAbove in memory.
	blocksPerTurn = 4
	urgentAbove   = 3 * InMemory
)

// A slot is a block's place in the file. Places are reused, so the file grows only as far as the reader falls behind.
type slot struct {
	start        int64
	read, length int
}

func (q *Queue) unlocked(do func()) {
	q.lock.Unlock()
	defer q.lock.Lock()
	do()
}

func (q *Queue) mustSpill() bool { return q.inMemory > InMemory && !q.noDisk && !q.failed() }

func (q *Queue) spillInBackground() {
	if !q.mustSpill() || q.hasSpiller {
		return
	}
	q.hasSpiller = true
	q.folder.Spillers.begin()
	go func() {
		defer q.folder.Spillers.end()
		q.lock.Lock()
		defer q.lock.Unlock()
		for q.mustSpill() {
			if q.inMemory < urgentAbove {
				q.unlocked(yield.ToNetwork)
			}
			q.spill(blocksPerTurn)
		}
		q.endSpilling()
	}()
}

func (q *Queue) endSpilling() {
	q.hasSpiller = false
	q.changed.Broadcast()
}

// spill moves up to so many blocks. It is for whoever has set hasSpiller.
func (q *Queue) spill(blocks int) {
	for ; blocks > 0 && q.mustSpill(); blocks-- {
		q.writing = true
		err := q.spillBlock()
		q.writing = false
		q.changed.Broadcast()
		if err != nil {
			q.noDisk = true
			q.unlocked(func() {
				q.folder.Log.Warn("cannot write a temporary file, so a transfer takes more memory", "error", err)
			})
		}
	}
}

func (q *Queue) spillBlock() (err error) {
	f := q.file
	if f == nil {
		q.unlocked(func() { f, err = q.folder.NewFile() })
		if err != nil {
			return err
		}
		q.file = f
	}
	if len(q.free) == 0 {
		q.free = append(q.free, q.fileSize)
		q.fileSize += blockSize
	}
	last := len(q.free) - 1
	start, data := q.free[last], q.blocks[0].unread()
	q.free = q.free[:last]
	q.unlocked(func() { _, err = f.file.WriteAt(data, start) })
	if err != nil {
		return err
	}
	q.slots = append(q.slots, slot{start: start, length: len(data)})
	q.onDisk += int64(len(data))
	q.consume(len(data))
	return nil
}

func (q *Queue) readFile(into []byte) (n int, err error) {
	f, first := q.file, q.slots[0]
	into = into[:min(len(into), first.length-first.read)]
	q.unlocked(func() { n, err = f.file.ReadAt(into, first.start+int64(first.read)) })
	if n < len(into) {
		return 0, fmt.Errorf("a temporary file cannot be read back: %w", cmp.Or(err, io.ErrUnexpectedEOF))
	}
	q.onDisk -= int64(n)
	q.slots[0].read += n
	if q.slots[0].read == first.length {
		q.slots, q.free = q.slots[1:], append(q.free, first.start)
	}
	if q.onDisk == 0 && q.fileSize > keptFileSize && !q.writing {
		q.closeFile()
	}
	return n, nil
}

// closeFile does not keep the reader waiting. On some disks, freeing a large file's blocks takes a minute.
func (q *Queue) closeFile() {
	f := q.file
	q.file, q.fileSize, q.slots, q.free, q.onDisk = nil, 0, nil, nil, 0
	if f != nil {
		q.closing.Go(func() { f.Close() })
	}
}
