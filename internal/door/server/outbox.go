package server

import (
	"net"
	"sync"
	"sync/atomic"

	"github.com/cellserver/cellserver/internal/util/lockorder"
)

// chunkSize keeps a long queue from being copied as it grows.
const chunkSize = 64 << 10

// maxWrite lets a client that is reading a long reply be told from an idle one.
const maxWrite = 4 * chunkSize

// An outbox holds the replies that the socket has not taken yet. A goroutine
// writes them, and exists only while there are any.
type outbox struct {
	socket   net.Conn
	progress func() // called whenever the socket is ready for more
	unsent   atomic.Int64

	lock lockorder.Mutex[lockorder.Leaf] // guards the fields below it
	// anyoneWrites is a writeNow for every goroutine, or nil.
	anyoneWrites func([]byte) int
	queue        [][]byte
	draining     bool
	broken       bool
	closed       bool
	drained      sync.WaitGroup
}

// send queues what writeNow, which may be nil, does not write.
func (o *outbox) send(data []byte, writeNow func([]byte) int) {
	o.lock.Lock()
	defer o.lock.Unlock()
	o.put(data, writeNow)
}

func (o *outbox) deliver(data []byte) {
	o.lock.Lock()
	defer o.lock.Unlock()
	o.put(data, o.anyoneWrites)
}

func (o *outbox) letAnyoneWrite(write func([]byte) int) {
	o.lock.Lock()
	defer o.lock.Unlock()
	o.anyoneWrites = write
}

func (o *outbox) put(data []byte, writeNow func([]byte) int) {
	if o.broken || o.closed {
		return
	}
	if !o.draining && writeNow != nil {
		data = data[writeNow(data):]
	}
	if len(data) == 0 {
		return
	}
	o.unsent.Add(int64(len(data)))
	if last := len(o.queue) - 1; last >= 0 && len(o.queue[last])+len(data) <= chunkSize {
		o.queue[last] = append(o.queue[last], data...)
	} else {
		o.queue = append(o.queue, append([]byte(nil), data...))
	}
	if !o.draining {
		o.draining = true
		o.drained.Go(o.drain)
	}
}

// close takes nothing more, and waits until the queue is written or has failed.
func (o *outbox) close() {
	o.lock.Lock()
	o.closed = true
	o.lock.Unlock()
	o.drained.Wait()
}

func (o *outbox) drain() {
	o.lock.Lock()
	defer o.lock.Unlock()
	for len(o.queue) > 0 && !o.broken {
		chunk := o.queue[0]
		if len(chunk) > maxWrite {
			chunk, o.queue[0] = chunk[:maxWrite], chunk[maxWrite:]
		} else {
			o.queue[0], o.queue = nil, o.queue[1:]
		}
		o.lock.Unlock()
		o.progress()
		_, err := o.socket.Write(chunk)
		o.unsent.Add(-int64(len(chunk)))
		o.lock.Lock()
		o.broken = err != nil
	}
	o.queue, o.draining = nil, false
}
