package peer

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"

	"github.com/cellserver/cellserver/internal/cluster/layout"
	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/resp"
)

// fullAt is the size at which no more is added to a parcel, or to a request. Both together are within any client-query-buffer-limit.
const fullAt = 256 << 10

// A parcel is one caller's questions for one shard. It has its own copy of them, since the caller may leave at any time.
type parcel struct {
	// Only the caller uses these.
	shard     *layout.Shard
	questions []*limit.Question

	encoded   resp.Writer
	abandoned atomic.Bool
	// The link fills these in, and then closes done. With a failure there are no outcomes.
	outcomes []outcome
	failure  error
	done     chan struct{}
}

type outcome struct {
	answer limit.Answer
	err    error
}

func newParcel(shard *layout.Shard) *parcel { return &parcel{shard: shard, done: make(chan struct{})} }

func (p *parcel) size() int { return len(p.encoded.Buf) }

func (p *parcel) isFull() bool {
	return len(p.outcomes) == limit.MaxQuestionsSent || p.size() >= fullAt
}

func (p *parcel) add(q *limit.Question) {
	var room [256]byte
	p.encoded.Bulk(q.Append(room[:0]))
	p.questions, p.outcomes = append(p.questions, q), append(p.outcomes, outcome{})
}

func (p *parcel) finish(failure error) {
	p.failure = failure
	close(p.done)
}

// await prefers an answer that is there to the end of ctx.
func (p *parcel) await(ctx context.Context) error {
	select {
	case <-p.done:
	case <-ctx.Done():
	}
	select {
	case <-p.done:
		return p.failure
	default:
		p.abandoned.Store(true)
		return errNoAnswer
	}
}

// decide sends the parcels, which have so many questions, as one request. It fills in their outcomes.
func (c *conn) decide(parcels []*parcel, count int) error {
	w := resp.Writer{Buf: c.request[:0]}
	w.Array(2 + count)
	w.BulkString("CL.PEER")
	w.BulkString("DECIDE")
	for _, p := range parcels {
		w.Buf = append(w.Buf, p.encoded.Buf...)
	}
	c.request = w.Buf
	if _, err := c.Write(w.Buf); err != nil {
		return err
	}
	announced, err := c.line("*")
	if err != nil {
		return err
	}
	if announced != strconv.Itoa(count) {
		return fmt.Errorf("it announces %.20q answers to %d questions", announced, count)
	}
	for _, p := range parcels {
		for i := range p.outcomes {
			if err := c.readOutcome(&p.outcomes[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *conn) readOutcome(o *outcome) error {
	data, err := c.bulk()
	if err == nil {
		return o.answer.Decode(data)
	}
	if _, refused := errors.AsType[refusal](err); refused {
		o.err = err
		return nil
	}
	return err
}
