package engine

import (
	"bytes"
	"runtime/debug"
	"time"

	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/internal/reply"
	"github.com/cellserver/cellserver/keyspace"
)

const (
	// maxBatch requests are parsed, and their keys prefetched, before any runs.
	maxBatch = 64
	// Replies are sent when the input runs out, or when they reach sendAt bytes.
	sendAt = 64 << 10
	// A client that writes bulkInput bytes at once lets the writing of temporary files catch up before it sends more.
	bulkInput = 12 << 10

	// A client that has not authenticated may leave only this much unread.
	maxUnsentBeforeAuth = 64 << 10

	maxKeptReplyBuffer = reply.Free
	maxKeptArgs        = 4096
)

// A batch is the working memory of a session while it has input. Batches are
// pooled, so an idle connection costs none of it.
type batch struct {
	Call
	requests []Request
	words    [][]byte // the arguments of all the requests
	keys     []keyspace.Key
	latest   shape
	writes   []span // the unsent replies that acknowledge a write
	muted    bool   // a reply has been taken back since the last send
}

func newBatch(e *Engine, src *source) *batch {
	b := &batch{Call: Call{Engine: e, Tx: e.keyspace.NewTx(), Decider: &limit.Decider{Totals: e.totals}, meter: new(meter)}}
	b.takeFrom(src)
	b.Out.Limit = func() int64 { return b.Session.outputLimit().Hard }
	return b
}

// Serve runs the complete requests in input, sends their replies, and returns
// how many bytes they took. Pass the rest again when more has arrived. Once open
// is false, close the connection after the replies have gone out.
func (s *Session) Serve(input []byte) (consumed int, open bool) {
	b := s.engine.batches.Get().(*batch)
	b.Session, b.Tx.Origin, b.Tx.DB, b.Out.RESP3 = s, s, s.profile.DB, s.profile.RESP3
	b.Tx.NoTouch = s.profile.NoTouch
	if s.mail.inUse.Load() {
		s.holdPushes()
		b.leaveMovedChannels()
	}
	if b.Settings().HTTPPort != 0 && timesThisBatch() {
		defer s.engine.timeSample(time.Now(), &consumed)
	}
	defer b.endOnPanic()
	if s.engine.host.Settings.Load().IdleTimeout > 0 {
		s.Touch()
		s.activity.serving.Store(true)
		defer s.activity.serving.Store(false)
	}
	if s.waiting.Load() != nil {
		b.finishWait()
	}
	for !s.closing && s.waiting.Load() == nil {
		size, err := b.parse(input[consumed:])
		consumed += size
		if s.feed == nil {
			b.runRequests()
		} else {
			s.hearReplica(b.requests)
		}
		b.forgetRequests()
		if err != nil && !s.closing && s.waiting.Load() == nil { // after a wait, it is parsed again
			b.Fail(ReplyError("ERR " + err.Error()))
			s.closing = true
		}
		if size == 0 || consumed == len(input) {
			break
		}
	}
	if consumed < len(input) {
		s.enforceQueryLimit(len(input) - consumed)
	}
	s.profile.BytesIn += int64(consumed)
	s.engine.stats.bytesIn.Add(int64(consumed))
	wroteInBulk := consumed >= bulkInput && len(b.writes) > 0
	b.send()
	if s.mail.inUse.Load() {
		s.releasePushes()
	}
	b.recycle()
	if wroteInBulk {
		s.engine.store.Spool().Spillers.Wait()
	}
	return consumed, !s.closing
}

// parse fills the batch from input.
func (b *batch) parse(input []byte) (consumed int, err error) {
	s := b.Session
	limit := maxBatch
	s.parser.Unauthenticated = s.NeedsAuth()
	if s.parser.Unauthenticated {
		limit = 1 // it may log in, which lifts the limits on what follows
	}
	// A large request is slow, so it ends the batch that shares a reading of the clock.
	for len(b.requests) < limit && consumed < sendAt {
		key, size := b.latest.match(input[consumed:])
		if size > 0 {
			b.addAlike(key)
			consumed += size
			continue
		}
		start := len(b.words)
		if b.words, size, err = s.parser.Parse(b.words, input[consumed:]); size == 0 {
			break
		}
		consumed += size
		if end := len(b.words); end > start {
			r := b.add(b.words[start:end:end])
			b.latest.note(r, input[consumed-size:consumed])
			if r.Cmd != nil && r.Cmd.Flags&EndsBatch != 0 {
				break
			}
		}
	}
	return consumed, err
}

func (b *batch) add(args [][]byte) *Request {
	var cmd *Command
	if n := len(b.requests); n > 0 && repeats(&b.requests[n-1], args) {
		cmd = b.requests[n-1].Cmd
	} else {
		cmd = b.Engine.table.Find(args)
	}
	return b.addAs(cmd, args)
}

func (b *batch) addAs(cmd *Command, args [][]byte) *Request {
	b.requests = append(b.requests, Request{})
	r := &b.requests[len(b.requests)-1]
	r.Cmd, r.Args = cmd, args
	found := r.locateFirstKey()
	if found {
		b.hashFirstKey(r)
	}
	return r
}

func (b *batch) hashFirstKey(r *Request) {
	key := b.Engine.keyspace.Key(r.Args[r.firstAt])
	r.first = key
	b.keys = append(b.keys, key)
}

// repeats saves a pipeline of one command from looking it up each time. A second
// word that is no key may name a subcommand.
func repeats(previous *Request, args [][]byte) bool {
	return previous.firstAt != 0 && bytes.Equal(previous.Args[0], args[0]) &&
		(previous.firstAt == 1 || len(args) > 1 && bytes.Equal(previous.Args[1], args[1]))
}

func (b *batch) runRequests() {
	s := b.Session
	prefetches := len(b.keys) > 1
	if prefetches {
		b.Tx.Prefetch(b.keys)
	}
	before := s.profile.Commands
	for i := range b.requests {
		s.closing = s.closing || s.killed.Load()
		if s.closing {
			break
		}
		b.Request, b.Upcoming = b.requests[i], b.requests[i+1:]
		if prefetches && b.firstAt != 0 {
			b.Tx.NextPrefetched()
		}
		s.profile.LastCommand = b.Cmd
		start := len(b.Out.Buf)
		b.route()
		if b.held {
			b.hold(b.requests[i:])
			break
		}
		b.finishReply(start)
		if len(b.Out.Buf) >= sendAt || b.Out.Overflowed {
			b.send()
		}
	}
	b.Tx.Release()
	b.count(s.profile.Commands - before)
	if s.feed != nil {
		b.send()
		s.showProfile()
		s.feed.Start(s.conn.TakeOutput())
	}
}

// finishReply follows each reply, which lies in the output from start on.
func (b *batch) finishReply(start int) {
	s := b.Session
	hasMail := s.mail.inUse.Load()
	if hasMail {
		b.mute(start)
	}
	wrote := b.takeWrite()
	if wrote && s.waiting.Load() == nil {
		b.writes = append(b.writes, span{start, len(b.Out.Buf), b.flags&Decides != 0})
	}
	if hasMail {
		b.writePushes()
		s.endCaching()
	}
}

func (b *batch) count(commands int64) {
	b.meter.flush(b.Engine)
	b.Engine.stats.commands.Add(commands)
	b.Decider.Flush()
}

// forgetRequests keeps a pooled batch from keeping a large request alive.
func (b *batch) forgetRequests() {
	clear(b.requests)
	clear(b.words)
	clear(b.keys)
	b.latest.forget()
	b.Upcoming = nil
	if b.host != nil {
		b.host.keepsGate = false
	}
	b.Limits.Reset()
	b.Subject.Reset()
	b.Request, b.requests, b.words, b.keys = Request{}, b.requests[:0], b.words[:0], b.keys[:0]
}

func (b *batch) send() {
	b.Tx.Release()
	b.Engine.hub.Deliver()
	if b.Out.Overflowed {
		b.dropReplies()
	}
	muted := b.muted
	b.muted = false
	if len(b.Out.Buf) == 0 {
		b.writes, b.term = b.writes[:0], nil
		if muted {
			b.finishMuted()
		}
		return
	}
	b.awaitLog()
	s := b.Session
	if b.term != nil && b.outlivedTerm() {
		b.Out.Buf, s.closing = b.Out.Buf[:0], true
		return
	}
	s.profile.BytesOut += int64(len(b.Out.Buf))
	b.Engine.stats.bytesOut.Add(int64(len(b.Out.Buf)))
	b.ShowProfile()
	s.conn.Send(b.Out.Buf)
	b.Out.Buf = b.Out.Buf[:0]
	switch unsent := s.conn.Unsent(); {
	case unsent > maxUnsentBeforeAuth && s.NeedsAuth():
		s.kill()
	case unsent > 0:
		s.mail.update(func(m *mailbox) { s.enforceOutputLimit(len(m.held.Buf)) })
	}
}

// dropReplies ends a client whose replies have outgrown its output limit.
func (b *batch) dropReplies() {
	s := b.Session
	s.mail.update(func(*mailbox) { s.closeAsTooSlow(int64(len(b.Out.Buf))) })
	s.closing = true
	b.Out.Buf, b.Out.Overflowed = nil, false
}

func (b *batch) recycle() {
	if cap(b.Out.Buf) <= maxKeptReplyBuffer && cap(b.words) <= maxKeptArgs {
		b.Session, b.Tx.Origin = nil, nil
		b.Engine.batches.Put(b)
	}
}

// endOnPanic confines a bug outside any handler to the connection that met it.
func (b *batch) endOnPanic() {
	if cause := recover(); cause != nil {
		b.Tx.Release()
		b.Engine.hub.Deliver()
		b.Session.closing = true
		b.Engine.host.Log.Error("closing a connection after a panic",
			"client", b.Session.id, "panic", cause, "stack", string(debug.Stack()))
	}
}
