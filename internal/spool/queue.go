package spool

import (
	"errors"
	"io"
	"io/fs"
	"slices"
	"sync"

	"github.com/cellserver/cellserver/internal/util/lockorder"
)

const (
	blockSize = 64 << 10
	// InMemory is how much a Queue holds before it begins to use a file.
	InMemory = 2 << 20
	// Enough for a burst of writes to make no garbage.
	maxSpareBlocks = 64
)

// A Queue passes bytes from writers, who never wait, to one reader. While the reader is
// behind, a goroutine moves them to a file. If that fails, they stay in memory.
type Queue struct {
	folder  Folder
	closing sync.WaitGroup // of the files that it no longer needs

	lock    lockorder.Mutex[lockorder.Spool] // guards the fields below it, and is not held during I/O
	changed sync.Cond
	// What is in slots of the file comes before what is in blocks.
	file             *File
	fileSize         int64
	slots            []slot
	free             []int64
	blocks           []block
	spare            [][]byte
	onDisk, inMemory int64
	hasSpiller       bool
	writing          bool  // the spiller is moving the first block to the file
	noDisk           bool  // that has failed
	end              error // what the reader gets in the end, or nil while more may come
}

type block struct {
	data     []byte
	read     int
	borrowed bool
}

// NewQueue returns an empty queue, which has no file yet.
func (f Folder) NewQueue() *Queue {
	q := &Queue{folder: f}
	q.changed.L = &q.lock
	return q
}

// Len counts the unread bytes, and those of them that are in a file.
func (q *Queue) Len() (all, onDisk int64) {
	q.lock.Lock()
	defer q.lock.Unlock()
	return q.onDisk + q.inMemory, q.onDisk
}

// Add queues a copy of data.
func (q *Queue) Add(data []byte) {
	q.lock.Lock()
	defer q.lock.Unlock()
	q.pushCopy(data)
	q.spillInBackground()
}

func (q *Queue) pushCopy(data []byte) {
	for len(data) > 0 && q.end == nil {
		var buffer []byte
		if last := len(q.spare) - 1; last >= 0 {
			buffer, q.spare = q.spare[last], q.spare[:last]
		} else {
			buffer = make([]byte, blockSize)
		}
		n := copy(buffer[:blockSize], data)
		q.push(block{data: buffer[:n]})
		data = data[n:]
	}
}

// Borrow is Add without the copy, for data that will never change.
func (q *Queue) Borrow(data []byte) {
	q.lock.Lock()
	defer q.lock.Unlock()
	for piece := range slices.Chunk(data, blockSize) {
		if q.end == nil {
			q.push(block{data: piece, borrowed: true})
		}
	}
	q.spillInBackground()
}

func (q *Queue) push(b block) {
	q.blocks = append(q.blocks, b)
	q.inMemory += int64(len(b.data))
	q.changed.Broadcast()
}

// Write is Add for a writer that can wait. It does the writing to the file itself, so that its
// rests are true ones. Without a file, it waits for the reader.
func (q *Queue) Write(data []byte) (int, error) {
	q.lock.Lock()
	defer q.lock.Unlock()
	q.pushCopy(data)
	if !q.hasSpiller {
		q.hasSpiller = true
		q.spill(len(q.blocks))
		q.endSpilling()
	}
	for q.inMemory > InMemory && q.end == nil {
		q.changed.Wait()
	}
	if q.end != nil {
		return 0, fs.ErrClosed
	}
	return len(data), nil
}

// Finish says that nothing more will come. The reader gets an error at once, or else io.EOF after the last byte.
func (q *Queue) Finish(err error) {
	q.lock.Lock()
	defer q.lock.Unlock()
	if err == nil {
		err = io.EOF
	}
	if q.end == nil {
		q.end = err
	}
	q.changed.Broadcast()
}

// Close is for the reader, and lets go of all that is unread.
func (q *Queue) Close() {
	defer q.closing.Wait()
	q.lock.Lock()
	defer q.lock.Unlock()
	q.end = fs.ErrClosed
	q.changed.Broadcast()
	for q.hasSpiller {
		q.changed.Wait()
	}
	q.blocks, q.spare, q.inMemory = nil, nil, 0
	q.closeFile()
}

// Read waits until there are bytes.
func (q *Queue) Read(into []byte) (int, error) {
	q.lock.Lock()
	defer q.lock.Unlock()
	for ; !q.failed(); q.changed.Wait() {
		switch {
		case q.onDisk > 0:
			return q.readFile(into)
		case q.inMemory > 0 && !q.writing:
			n := copy(into, q.blocks[0].unread())
			q.consume(n)
			return n, nil
		case q.inMemory == 0 && q.end != nil:
			return 0, io.EOF
		}
	}
	return 0, q.end
}

func (q *Queue) failed() bool { return q.end != nil && !errors.Is(q.end, io.EOF) }

func (b *block) unread() []byte { return b.data[b.read:] }

// consume drops bytes of the first block.
func (q *Queue) consume(n int) {
	b := &q.blocks[0]
	b.read += n
	q.inMemory -= int64(n)
	q.changed.Broadcast()
	if len(b.unread()) > 0 {
		return
	}
	if !b.borrowed && len(q.spare) < maxSpareBlocks {
		q.spare = append(q.spare, b.data)
	}
	*b, q.blocks = block{}, q.blocks[1:]
}
