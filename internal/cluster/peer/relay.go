package peer

import (
	"context"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/cellserver/cellserver/internal/cluster/layout"
	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/util/lockorder"
	"github.com/cellserver/cellserver/resp"
)

const (
	// maxUnsent is how much may wait for one node before further messages to it are dropped.
	maxUnsent = 64 << 20
	// messagesPerSend bounds the replies that the other node has to keep.
	messagesPerSend = 1024
	sendPatience    = 10 * time.Second
	afterFailure    = 100 * time.Millisecond
)

// A Relay passes published messages on to the other nodes, in order and at most once. It connects to a node when it first has one.
type Relay struct {
	Settings *config.Store
	Log      *slog.Logger

	senders sync.WaitGroup
	lock    lockorder.Mutex[lockorder.Leaf] // guards outlets, and what waits in each
	outlets map[layout.Node]*outlet
}

type outlet struct {
	to     layout.Node
	stop   context.CancelFunc
	posted signal
	// All the outlets share the bytes of a message.
	unsent  [][]byte
	bytes   int
	dropped bool
}

// SendTo says which nodes there are.
func (r *Relay) SendTo(nodes []layout.Node) {
	r.lock.Lock()
	defer r.lock.Unlock()
	kept := map[layout.Node]*outlet{}
	for _, n := range nodes {
		to := layout.Node{Run: n.Run, Place: n.Place}
		kept[to] = r.outlets[to]
		delete(r.outlets, to)
		if kept[to] == nil {
			kept[to] = r.open(to)
		}
	}
	for _, gone := range r.outlets {
		gone.stop()
	}
	r.outlets = kept
}

func (r *Relay) open(to layout.Node) *outlet {
	ctx, stop := context.WithCancel(context.Background())
	o := &outlet{to: to, stop: stop, posted: newSignal()}
	r.senders.Go(func() { r.serve(ctx, o) })
	return o
}

// Close drops what has not been sent.
func (r *Relay) Close() {
	r.SendTo(nil)
	r.senders.Wait()
}

// Publish never waits.
func (r *Relay) Publish(channel, message []byte) {
	var w resp.Writer
	w.Array(4)
	w.BulkString("CL.PEER")
	w.BulkString("PUBLISH")
	w.Bulk(channel)
	w.Bulk(message)
	r.lock.Lock()
	defer r.lock.Unlock()
	for _, o := range r.outlets {
		if o.bytes >= maxUnsent {
			o.dropped = true
			continue
		}
		o.unsent, o.bytes = append(o.unsent, w.Buf), o.bytes+len(w.Buf)
		o.posted.raise()
	}
}

func (r *Relay) take(o *outlet) (messages [][]byte, dropped bool) {
	r.lock.Lock()
	defer r.lock.Unlock()
	count := min(len(o.unsent), messagesPerSend)
	messages, o.unsent = o.unsent[:count:count], o.unsent[count:]
	for _, message := range messages {
		o.bytes -= len(message)
	}
	dropped, o.dropped = o.dropped, false
	return messages, dropped
}

func (r *Relay) serve(ctx context.Context, o *outlet) {
	s := sender{settings: r.Settings, to: &o.to}
	defer s.hangUp()
	for failing := false; ctx.Err() == nil; {
		messages, dropped := r.take(o)
		if len(messages) == 0 {
			select {
			case <-o.posted:
			case <-ctx.Done():
			}
			continue
		}
		err := s.publish(ctx, messages)
		if (err != nil || dropped) && !failing && ctx.Err() == nil {
			r.Log.Warn("published messages are not reaching a node, or it is too slow for them", "node", o.to.Name(), "error", err)
		}
		failing = err != nil || dropped
		if err != nil {
			s.hangUp()
			time.Sleep(afterFailure)
		}
	}
}

func (s *sender) publish(ctx context.Context, messages net.Buffers) error {
	ctx, cancel := context.WithTimeout(ctx, sendPatience)
	defer cancel()
	if err := s.connect(ctx); err != nil {
		return err
	}
	return s.conn.within(ctx, func() error {
		count := len(messages)
		_, err := messages.WriteTo(s.conn.Conn)
		for ; count > 0 && err == nil; count-- {
			_, err = s.conn.line("+OK")
		}
		return err
	})
}
