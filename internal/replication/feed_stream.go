package replication

import (
	"cmp"
	"io"
	"net"
	"time"

	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/util/yield"
)

const (
	// gatherFor is how long writes collect after a send, so that one system call carries many.
	gatherFor     = time.Millisecond
	blocksPerSend = 32
	// keptForFeeds is how far past its size the backlog waits for a feed.
	keptForFeeds = 2 << 20
	// A feed that is behind gives way to requests each time it has gained this much.
	gainPerTurn = 1 << 20
)

func (f *Feed) sendStream(socket io.Writer) error {
	f.node.locked(func() { f.streaming = true })
	room := make([][]byte, 0, blocksPerSend)
	for {
		pieces, overflowed := f.next(room)
		if err := f.ctx.Err(); err != nil {
			return err
		}
		if overflowed > 0 {
			if err := f.sendOverflow(socket, overflowed); err != nil {
				return err
			}
			continue
		}
		caughtUp := len(pieces) < blocksPerSend
		written, err := (*net.Buffers)(&pieces).WriteTo(socket)
		if err != nil {
			return err
		}
		f.noteSent(written)
		if caughtUp {
			select {
			case <-time.After(gatherFor):
			case <-f.hurried:
			}
		}
	}
}

// sendOverflow measures its gain net of new writes, so that giving way never keeps it from catching up.
func (f *Feed) sendOverflow(socket io.Writer, overflowed int64) error {
	buffer := make([]byte, blockSize)
	for yieldAt := overflowed - gainPerTurn; overflowed > 0; overflowed, _ = f.overflow.Len() {
		if overflowed <= yieldAt {
			yieldAt = overflowed - gainPerTurn
			yield.ToNetwork()
		}
		n, readErr := f.overflow.Read(buffer)
		written, writeErr := socket.Write(buffer[:n])
		f.noteSent(int64(written))
		if err := cmp.Or(readErr, writeErr); err != nil {
			return err
		}
	}
	return nil
}

func (f *Feed) noteSent(bytes int64) { f.node.locked(func() { f.sent += bytes }) }

// next waits until there is something to send, or the feed is dropped. What is in overflow comes first.
func (f *Feed) next(room [][]byte) (pieces [][]byte, overflowed int64) {
	n := f.node
	n.lock.Lock()
	defer n.lock.Unlock()
	for f.sent == f.source.end && f.ctx.Err() == nil {
		n.grown.Wait()
	}
	if f.sent < f.taken || f.ctx.Err() != nil {
		return nil, f.taken - f.sent
	}
	pieces, f.taken = f.source.read(room, f.sent)
	return pieces, 0
}

// The methods below need the node's lock.

// takeUpTo moves the stream before offset to the feed's overflow, so that the backlog can let it go.
func (f *Feed) takeUpTo(offset int64) {
	var room [1][]byte
	for f.taken < offset {
		var pieces [][]byte
		pieces, f.taken = f.source.read(room[:0], f.taken)
		f.overflow.Borrow(pieces[0])
	}
}

// lagInBytes is what counts towards the feed's limit. Writes that went to the disk while the
// replica took its snapshot are excused, until it has caught up with them.
func (f *Feed) lagInBytes(settings *config.Settings) int64 {
	unsent := f.node.offset - f.sent
	if !f.streaming {
		_, f.excused = f.overflow.Len()
	}
	f.excused = min(f.excused, unsent, settings.SyncSpoolSize)
	return unsent - f.excused
}
