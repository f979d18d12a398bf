package replication

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"
)

// sendSnapshot sends it as it is made, between two marks, or else from a file, after its size.
func (f *Feed) sendSnapshot(socket io.Writer) error {
	n := f.node
	out := &snapshotWriter{feed: f, socket: socket}
	out.stopNewlines = sync.OnceFunc(inBackground(func(ctx context.Context) {
		every(ctx, time.Second, nil, func() { _, _ = out.send([]byte("\n")) }) // the next write meets any error
	}))
	defer out.stopNewlines()

	if !f.TakesEndMark || !n.settings().DisklessSync {
		defer f.goOnline()
		return f.sendThroughFile(out)
	}
	mark := randomID()
	out.header = "$EOF:" + mark + "\r\n"
	if err := n.host.Store.Export(f.ctx, out, f.abort, f.begin); err != nil {
		return err
	}
	f.goOnline()
	if _, err := io.WriteString(out, mark); err != nil || f.OnlySnapshot {
		return err
	}
	return f.awaitFirstAcknowledgement()
}

func (f *Feed) sendThroughFile(out *snapshotWriter) error {
	file, err := f.node.newSpool()
	if err != nil {
		return err
	}
	defer file.Close()
	if err := f.node.host.Store.Export(f.ctx, file, f.abort, f.begin); err != nil {
		return err
	}
	out.header = fmt.Sprintf("$%d\r\n", file.size)
	_, err = io.Copy(out, file.contents())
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
}

func (w *snapshotWriter) Write(data []byte) (int, error) {
	if w.header != "" {
		w.stopNewlines()
		if _, err := io.WriteString(w.socket, w.feed.greeting+w.header); err != nil {
			return 0, err
		}
		w.header = ""
	}
	return w.send(data)
}

func (w *snapshotWriter) send(data []byte) (int, error) {
	n, err := w.socket.Write(data)
	w.feed.node.locked(func() { w.feed.heard = time.Now() })
	return n, err
}
