package engine

import (
	"bytes"
	"errors"

	"github.com/cellserver/cellserver/internal/cluster/layout"
	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/internal/reply"
	"github.com/cellserver/cellserver/internal/script"
	"github.com/cellserver/cellserver/internal/seen"
	"github.com/cellserver/cellserver/keyspace"
)

// A Request is a command with its arguments, Args[0] being its name.
type Request struct {
	Cmd  *Command // nil if unknown
	Args [][]byte
	// first is Args[firstAt] as a key, hashed ahead of time. firstAt is 0 if it was not.
	first   keyspace.Key
	firstAt int32
	onlyKey bool // there are no others
	// Prefetched is for a handler to note that it has asked for this upcoming request's memory.
	Prefetched bool
	// shape is the same number for requests that differ only in their first key, or 0.
	shape uint64
}

// StartsWithKey is true of a batch's request whose first argument is a key.
func (r *Request) StartsWithKey() bool { return r.firstAt == 1 }

// locateFirstKey sets firstAt and onlyKey, if the request has a key. The caller then sets first.
func (r *Request) locateFirstKey() (found bool) {
	if r.Cmd == nil || len(r.Cmd.Keys) == 0 {
		return false
	}
	first, end := r.Cmd.Keys[0].span(r.Args)
	if first >= end {
		return false
	}
	r.firstAt, r.onlyKey = int32(first), end == first+1 && len(r.Cmd.Keys) == 1
	return true
}

// copyRequest gives one that outlives the connection's buffer.
func (r *Request) copyRequest() Request {
	args := make([][]byte, len(r.Args))
	for i, arg := range r.Args {
		args[i] = bytes.Clone(arg)
	}
	return Request{Cmd: r.Cmd, Args: args}
}

// A Call is what a handler works with. The request has been admitted, and the
// shards of the row's keys are locked. The arguments are the connection's
// buffer: copy what must outlive the call.
type Call struct {
	Request
	// Upcoming is the rest of the batch, unchecked, and only good for prefetching.
	Upcoming []Request
	Tx       *keyspace.Tx
	Out      reply.Writer
	Session  *Session
	Engine   *Engine
	// MemoryFull means that memory is over its bound, and nothing could be evicted.
	MemoryFull bool
	Decider    *limit.Decider
	// Throttle, Limits and Subject are room for a handler to parse a request into. See [Call.IsParsed].
	Throttle limit.ThrottleTerms
	Limits   limit.Request
	Subject  limit.PolicyRequest
	// Seen is what one CL.SEEN leaves for the next.
	Seen seen.Pipeline

	source *source
	// checks are those of the source, less any that a script is excused from.
	checks checks
	// parsedShape is that of the request that a handler last parsed into the Call.
	parsedShape uint64
	// flags are the request's own, once its arity is known to be right.
	flags Flags
	// besideBusyScript means that a script has run for too long, and that this
	// AllowBusy command runs meanwhile, with no lock.
	besideBusyScript bool
	// held means that the request has ended in errHeld, which is no failure.
	held bool
	// term is the one under which the requests since the last reply were admitted, in a cluster.
	term *layout.Term
	// failure is the last error written, for a caller that does not read replies.
	failure error
	meter   *meter // nil if the requests are not to be counted or shown
	// host runs the commands of this call's scripts, or is what runs this call. It is made at the first script.
	host *scriptHost
}

func (c *Call) takeFrom(src *source) { c.source, c.checks = src, src.checks&^c.Engine.idleChecks }

// Key returns an argument as a key.
func (c *Call) Key(i int) keyspace.Key {
	if i == int(c.firstAt) {
		return c.first
	}
	return c.Engine.keyspace.Key(c.Args[i])
}

// Settings returns the settings in force.
func (c *Call) Settings() *config.Settings { return c.Engine.host.Settings.Load() }

// EmitRequest makes the request its own effect. That is right if what it did
// depends on nothing but its arguments and the keys.
func (c *Call) EmitRequest() { c.Tx.Emit(c.Args...) }

// Nested is true of a request inside something larger, such as a transaction or a
// script. It shares its locks, so it may neither release them nor wait.
func (c *Call) Nested() bool { return c.checks&passGate == 0 }

// InScript is true of a request that a script makes.
func (c *Call) InScript() bool { return c.source == fromScript }

// FromPrimary is true of a request in a primary's stream.
func (c *Call) FromPrimary() bool { return c.source == fromPrimary }

// Replayed is true of a request that was accepted before, by a primary or by whoever wrote the log.
func (c *Call) Replayed() bool { return c.source == fromPrimary || c.source == fromLog }

// BesideBusyScript is true while a script that has run for too long has the keyspace.
func (c *Call) BesideBusyScript() bool { return c.besideBusyScript }

// OK answers OK. Like the other ways to reply, it returns nil for the handler to return.
func (c *Call) OK() error { return c.ReplyStatus("OK") }

// ReplyStatus answers a status line.
func (c *Call) ReplyStatus(text string) error {
	c.Out.Status(text)
	return nil
}

// ReplyInt answers an integer.
func (c *Call) ReplyInt(n int64) error {
	c.Out.Int(n)
	return nil
}

// ReplyFlag answers 1 or 0, in both protocols.
func (c *Call) ReplyFlag(set bool) error {
	if set {
		return c.ReplyInt(1)
	}
	return c.ReplyInt(0)
}

// ReplyStrings answers an array of strings.
func (c *Call) ReplyStrings(texts []string) error {
	c.Out.Array(len(texts))
	for _, text := range texts {
		c.Out.BulkString(text)
	}
	return nil
}

// endInError answers the request with err, unless it is held.
func (c *Call) endInError(err error) {
	if !c.held {
		c.countIfDecision(&c.Request, err)
		c.Fail(err)
	}
}

// Fail writes an error as a reply, or as an element of one.
func (c *Call) Fail(err error) {
	if _, isCounted := errors.AsType[script.PassedOn](err); !isCounted {
		c.countError(err.Error())
	}
	c.Out.Error(err.Error())
	c.failure = err
}
