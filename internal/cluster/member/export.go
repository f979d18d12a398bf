package member

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"sync/atomic"
	"time"

	"github.com/cellserver/cellserver/internal/cluster/layout"
	"github.com/cellserver/cellserver/internal/cluster/ownership"
	"github.com/cellserver/cellserver/internal/cluster/peer"
	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/replication"
	"github.com/cellserver/cellserver/internal/slot"
	"github.com/cellserver/cellserver/internal/spool"
	"github.com/cellserver/cellserver/internal/util/lockorder"
	"github.com/cellserver/cellserver/keyspace"
	"github.com/cellserver/cellserver/resp"
)

// copyPoll is how long Next waits for a copy that has nothing ready.
const copyPoll = 10 * time.Millisecond

var (
	errFlushed  = errors.New("one of the two nodes was flushed meanwhile")
	errTooLarge = errors.New("a change is too large to pass on")
	errBehind   = errors.New("the changes that wait for the receiving primary have outgrown repl-sync-spool-size")
)

// An export is commands: those that rebuild the keys of some slots, and then the effects on them since.
type export struct {
	*server
	term        *layout.Term
	slots       slot.Set
	withScripts bool

	keys, changes *spool.Queue
	flushes       atomic.Int64          // the engine's, at the moment of the copy
	lost          atomic.Pointer[error] // why a change has not been kept
	stop          context.CancelFunc
	copied        chan struct{}
	failure       error // of the copy; set before copied is closed

	reading lockorder.Mutex[lockorder.Sink] // guards closed, and is held by the queues' one reader
	closed  bool
}

func (s *server) Export(term *layout.Term, slots slot.Set, withScripts bool) ownership.Export {
	folder := s.engine.Store().Spool()
	x := &export{server: s, term: term, slots: slots, withScripts: withScripts,
		keys: folder.NewQueue(), changes: folder.NewQueue(), copied: make(chan struct{})}
	var ctx context.Context
	ctx, x.stop = context.WithCancel(context.Background())
	go func() {
		defer close(x.copied)
		x.failure = x.copyKeys(ctx)
	}()
	return x
}

func (x *export) has(key []byte) bool { return x.slots.Has(slot.Of(key)) }

func (x *export) copyKeys(ctx context.Context) error {
	e, inTerm := x.engine, false
	err := e.Store().ExportCommands(ctx, x.keys, x.has, func(tx *keyspace.Tx) {
		inTerm = e.IsInTerm(x.term)
		x.flushes.Store(e.Flushes())
		x.tap.Store(x)
		tx.SetTap(x.record)
		if x.withScripts {
			for _, library := range e.Functions().Sources() {
				x.changes.Add(replication.Command("FUNCTION", "LOAD", "REPLACE", library))
			}
		}
	})
	if err == nil && !inTerm {
		return engine.ErrTermEnded
	}
	if x.withScripts {
		for _, script := range e.Scripts().Sources() {
			x.changes.Add(replication.Command("SCRIPT", "LOAD", script))
		}
	}
	return err
}

// record keeps the effects on the slots. The only ones without a key change functions, or flush, which ends the export.
func (x *export) record(effects keyspace.Effects) {
	if waiting, _ := x.changes.Len(); waiting > x.settings().SyncSpoolSize+spool.InMemory {
		x.lost.Store(&errBehind)
	}
	var parser resp.Parser
	var room [8][]byte
	for rest := effects.Commands; len(rest) > 0 && x.lost.Load() == nil; {
		args, size, _ := parser.Parse(room[:0], rest)
		if size == 0 {
			x.lost.Store(&errTooLarge)
			return
		}
		if key, hasKey := x.engine.Table().KeyOf(args); hasKey && x.has(key) || !hasKey && x.withScripts {
			x.changes.Add(rest[:size])
		}
		rest = rest[size:]
	}
}

func (x *export) Next(ctx context.Context) (data []byte, left int64, err error) {
	if ready, _ := x.keys.Len(); ready == 0 {
		monotonic{}.Sleep(ctx, copyPoll, x.copied)
	}
	x.reading.Lock()
	defer x.reading.Unlock()
	if x.closed {
		return nil, 0, fs.ErrClosed
	}
	copying := true
	select {
	case <-x.copied:
		copying, err = false, x.failure
	default:
	}
	if lost := x.lost.Load(); lost != nil {
		err = *lost
	}
	if err != nil {
		return nil, 0, err
	}
	if ready, _ := x.keys.Len(); copying || ready > 0 {
		data, _, err = takeReady(x.keys)
		return data, ownership.Copying, err
	}
	data, left, err = takeReady(x.changes)
	if x.engine.Flushes() != x.flushes.Load() {
		return nil, 0, errFlushed
	}
	if x.tap.Load() != x {
		return nil, 0, errors.New("an earlier attempt's export has begun late, and taken the changes")
	}
	return data, left, err
}

// takeReady also tells how much it has left of what was there.
func takeReady(queue *spool.Queue) (data []byte, left int64, err error) {
	ready, _ := queue.Len()
	data = make([]byte, min(ready, peer.MaxData))
	_, err = io.ReadFull(queue, data)
	return data, ready - int64(len(data)), err
}

func (x *export) Close() {
	x.reading.Lock()
	x.closed = true
	x.reading.Unlock()
	x.stop()
	x.keys.Finish(fs.ErrClosed)
	<-x.copied
	tx := x.engine.Keyspace().NewTx()
	tx.Exclusively(func() {
		if x.tap.CompareAndSwap(x, nil) { // a later export may have it by now
			tx.SetTap(nil)
		}
	})
	x.keys.Close()
	x.changes.Close()
}
