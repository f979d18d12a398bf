package commands

import (
	"bytes"
	"runtime/debug"
	"time"

	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/keyspace"
)

const (
	// maxBatch requests are parsed, and their keys prefetched, before any runs.
	maxBatch = 64
	// Replies are sent when the input runs out, or when they reach sendAt bytes.
	sendAt = 64 << 10

	// A client that has not authenticated may leave only this much unread.
	maxUnsentBeforeAuth = 64 << 10

	maxKeptReplyBuffer = 4 * sendAt
	maxKeptArgs        = 4096
)

// A batch is the working memory of a session while it has input. Batches are
// pooled, so an idle connection costs none of it.
type batch struct {
	call
	requests []request
	words    [][]byte // the arguments of all the requests
	keys     []keyspace.Key
	writes   []span // the unsent replies of the requests that had effects
	uses     uint
}

func newBatch(e *Engine) *batch {
	return &batch{call: call{engine: e, meter: new(meter), decider: &limit.Decider{Totals: e.decisions}, tx: e.keyspace.NewTx()}}
}

// Serve runs the complete requests in input, sends their replies, and returns
// how many bytes they took. Pass the rest again when more has arrived. Once open
// is false, close the connection after the replies have gone out.
func (s *Session) Serve(input []byte) (consumed int, open bool) {
	b := s.engine.batches.Get().(*batch)
	b.session, b.tx.Origin, b.tx.DB, b.out.RESP3 = s, s, s.db, s.resp3
	if s.mail.inUse.Load() {
		s.holdPushes()
	}
	b.uses++
	if b.uses%timedEvery == 0 && b.settings().HTTPPort != 0 {
		defer s.engine.timeSample(time.Now(), &consumed)
	}
	defer b.endOnPanic()
	if s.engine.host.Settings.Load().IdleTimeout > 0 {
		s.Touch()
		s.activity.serving.Store(true)
		defer s.activity.serving.Store(false)
	}
	for !s.closing && (s.waiting == nil || b.finishWait()) {
		size, err := b.parse(input[consumed:])
		consumed += size
		if s.feed == nil {
			b.runRequests()
		} else {
			s.hearReplica(b.requests)
		}
		b.forgetRequests()
		if err != nil && !s.closing {
			b.fail(replyError("ERR " + err.Error()))
			s.closing = true
		}
		if size == 0 || consumed == len(input) {
			break
		}
	}
	if consumed < len(input) {
		s.enforceQueryLimit(len(input) - consumed)
	}
	s.bytesIn += int64(consumed)
	s.engine.stats.bytesIn.Add(int64(consumed))
	b.send()
	if s.mail.inUse.Load() {
		s.releasePushes()
	}
	b.recycle()
	return consumed, !s.closing
}

// parse fills the batch from input.
func (b *batch) parse(input []byte) (consumed int, err error) {
	s := b.session
	limit := maxBatch
	s.parser.Unauthenticated = s.needsAuth()
	if s.parser.Unauthenticated {
		limit = 1 // it may be AUTH, which lifts the limits on what follows
	}
	// A large request is slow, so it ends the batch that shares a reading of the clock.
	for len(b.requests) < limit && consumed < sendAt {
		start := len(b.words)
		var size int
		if b.words, size, err = s.parser.Parse(b.words, input[consumed:]); size == 0 {
			break
		}
		consumed += size
		if end := len(b.words); end > start {
			if cmd := b.add(b.words[start:end:end]); cmd != nil && cmd.flags&endsBatch != 0 {
				break
			}
		}
	}
	return consumed, err
}

func (b *batch) add(args [][]byte) (cmd *command) {
	if n := len(b.requests); n > 0 && repeats(&b.requests[n-1], args) {
		cmd = b.requests[n-1].cmd
	} else {
		cmd = b.engine.table.find(args)
	}
	b.addAs(cmd, args)
	return cmd
}

func (b *batch) addAs(cmd *command, args [][]byte) {
	b.requests = append(b.requests, request{})
	r := &b.requests[len(b.requests)-1]
	r.cmd, r.args = cmd, args
	if cmd == nil || len(cmd.keys) == 0 {
		return
	}
	if first, end := cmd.keys[0].span(args); first < end {
		key := b.engine.keyspace.Key(args[first])
		r.first, r.firstAt, r.onlyKey = key, int32(first), end == first+1 && len(cmd.keys) == 1
		b.keys = append(b.keys, key)
	}
}

// repeats saves a pipeline of one command from looking it up each time. A second
// word that is no key may name a subcommand.
func repeats(previous *request, args [][]byte) bool {
	return previous.firstAt != 0 && bytes.Equal(previous.args[0], args[0]) &&
		(previous.firstAt == 1 || len(args) > 1 && bytes.Equal(previous.args[1], args[1]))
}

func (b *batch) runRequests() {
	s := b.session
	if len(b.keys) > 1 {
		b.tx.Prefetch(b.keys)
	}
	before := s.commands
	for i := range b.requests {
		s.closing = s.closing || s.killed.Load()
		if s.closing {
			break
		}
		b.request, b.upcoming = b.requests[i], b.requests[i+1:]
		start, logged := len(b.out.Buf), b.tx.Logged()
		b.dispatch()
		if b.tx.Logged() != logged && b.cmd.flags&readOnly == 0 {
			b.writes = append(b.writes, span{start, len(b.out.Buf)})
		}
		if s.mail.inUse.Load() {
			b.writePushes()
			s.endCaching()
		}
		if len(b.out.Buf) >= sendAt {
			b.send()
		}
	}
	b.tx.Release()
	b.count(s.commands - before)
	if s.feed != nil {
		b.send()
		s.showProfile()
		s.feed.Start(s.conn.TakeOutput())
	}
}

func (b *batch) count(commands int64) {
	b.meter.flush(b.engine)
	b.engine.stats.commands.Add(commands)
	b.decider.Flush()
}

// forgetRequests keeps a pooled batch from keeping a large request alive.
func (b *batch) forgetRequests() {
	clear(b.requests)
	clear(b.words)
	clear(b.keys)
	b.upcoming = nil
	b.request, b.requests, b.words, b.keys = request{}, b.requests[:0], b.words[:0], b.keys[:0]
}

func (b *batch) send() {
	b.tx.Release()
	if len(b.out.Buf) == 0 {
		b.writes = b.writes[:0]
		return
	}
	b.commitLog()
	s := b.session
	s.bytesOut += int64(len(b.out.Buf))
	b.engine.stats.bytesOut.Add(int64(len(b.out.Buf)))
	b.saveSession()
	s.conn.Send(b.out.Buf)
	b.out.Buf = b.out.Buf[:0]
	switch unsent := s.conn.Unsent(); {
	case unsent > maxUnsentBeforeAuth && s.needsAuth():
		s.kill()
	case unsent > 0:
		s.mail.update(func(m *mailbox) { s.enforceOutputLimit(len(m.held.Buf)) })
	}
}

// saveSession copies back the state that lives in the call while a batch runs.
func (c *call) saveSession() {
	s := c.session
	s.db, s.resp3 = c.tx.DB, c.out.RESP3
	s.lastActive = max(s.lastActive, c.tx.Now())
	s.showProfile()
}

func (b *batch) recycle() {
	if cap(b.out.Buf) <= maxKeptReplyBuffer && cap(b.words) <= maxKeptArgs {
		b.session, b.tx.Origin = nil, nil
		b.engine.batches.Put(b)
	}
}

// endOnPanic confines a bug to the connection that met it.
func (b *batch) endOnPanic() {
	if cause := recover(); cause != nil {
		b.tx.Release()
		b.session.closing = true
		b.engine.host.Log.Error("closing a connection after a panic",
			"client", b.session.id, "panic", cause, "stack", string(debug.Stack()))
	}
}
