package replication

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/cellserver/cellserver/internal/util/randomid"
	"github.com/cellserver/cellserver/internal/util/yield"
)

// maxTransfers bounds the snapshots that wait in the data folder. With two, a slow backup keeps no replica waiting.
const maxTransfers = 2

// sendSnapshot sends it as it is made, between two marks, or else from a file, after its size.
func (f *Feed) sendSnapshot(socket io.Writer) error {
	n := f.node
	out := &snapshotWriter{feed: f, socket: socket}
	out.stopNewlines = sync.OnceFunc(inBackground(func(ctx context.Context) {
		every(ctx, time.Second, func() { _, _ = out.send([]byte("\n")) }) // the next write meets any error
	}))
	defer out.stopNewlines()
	select {
	case n.transfers <- struct{}{}:
		defer func() { <-n.transfers }()
	case <-f.ctx.Done():
		return f.ctx.Err()
	}

	if !f.TakesEndMark || !n.settings().DisklessSync {
		defer f.goOnline()
		return f.sendThroughFile(out)
	}
	mark := randomid.New()
	out.header = "$EOF:" + mark + "\r\n"
	if err := f.sendAsItIsMade(out); err != nil {
		return err
	}
	f.goOnline()
	if _, err := io.WriteString(out, mark); err != nil || f.OnlySnapshot {
		return err
	}
	return f.awaitFirstAcknowledgement()
}

// sendAsItIsMade does not let a slow replica slow the making, since a snapshot in progress holds memory and keeps others waiting.
func (f *Feed) sendAsItIsMade(out *snapshotWriter) error {
	queue := f.node.folder().NewQueue()
	var exporter sync.WaitGroup
	defer exporter.Wait()
	defer queue.Close()
	exporter.Go(func() { queue.Finish(f.node.host.Store.Export(f.ctx, queue, f.abort, f.begin)) })
	_, err := io.CopyBuffer(out, queue, make([]byte, blockSize))
	return err
}

func (f *Feed) sendThroughFile(out *snapshotWriter) error {
	file, err := f.node.folder().NewFile()
	if err != nil {
		return err
	}
	defer file.Close()
	if err := f.node.host.Store.Export(f.ctx, file, f.abort, f.begin); err != nil {
		return err
	}
	out.header = fmt.Sprintf("$%d\r\n", file.Contents().Size())
	_, err = io.Copy(out, file.Contents())
	return err
}

func (f *Feed) goOnline() { f.node.locked(func() { f.state, f.heard = online, time.Now() }) }

// awaitFirstAcknowledgement holds the stream back, since Redis sees the end mark only if nothing follows it.
func (f *Feed) awaitFirstAcknowledgement() error {
	for acknowledged := false; !acknowledged; {
		select {
		case <-f.hurried:
			f.node.locked(func() { acknowledged = f.acknowledged >= 0 })
		case <-f.ctx.Done():
			return f.ctx.Err()
		}
	}
	return nil
}

// A snapshotWriter keeps the replica from timing out until the snapshot's first
// bytes, and puts the greeting and the header before them.
type snapshotWriter struct {
	feed         *Feed
	socket       io.Writer
	header       string
	stopNewlines func()
	inThisTurn   int
}

func (w *snapshotWriter) Write(data []byte) (int, error) {
	if w.header != "" {
		w.stopNewlines()
		if _, err := io.WriteString(w.socket, w.feed.greeting+w.header); err != nil {
			return 0, err
		}
		w.header = ""
	}
	w.inThisTurn += len(data)
	if w.inThisTurn >= gainPerTurn {
		w.inThisTurn = 0
		yield.ToNetwork()
	}
	return w.send(data)
}

func (w *snapshotWriter) send(data []byte) (int, error) {
	n, err := w.socket.Write(data)
	w.feed.node.locked(func() { w.feed.heard = time.Now() })
	return n, err
}
