package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cellserver/cellserver/client"
)

const (
	handledKey  = "example:webhooks:handled"
	claimPrefix = "example:webhooks:claim:"

	// window must be longer than the sender goes on repeating an event.
	window = 4 * 24 * time.Hour
	// errorRate is the share of new events that may be dropped as duplicates, without a trace.
	errorRate = 1e-12

	callTimeout = time.Second
	workTimeout = 20 * time.Second
	// claimLasts outlasts the work and the calls around it. It is also how long a crash holds an event up.
	claimLasts = 30 * time.Second
)

var (
	errDuplicate  = errors.New("the event has been handled")
	errClaimed    = errors.New("another delivery of the event is being handled")
	errCannotTell = errors.New("cannot tell whether the event is new")
)

// A deduplicator records an id only after its work has succeeded, because CL.SEEN cannot take one back.
// Until then a claim, which is a key of its own, keeps other deliveries out.
type deduplicator struct {
	rdb     redis.UniversalClient
	handled client.SeenSet
	log     *log.Logger
}

func newDeduplicator(rdb redis.UniversalClient, log *log.Logger) (*deduplicator, error) {
	// A client needs a FailMode, but only a limiter's decisions use it.
	c, err := client.New(rdb, client.Config{FailMode: client.FailClosed, Timeout: callTimeout})
	if err != nil {
		return nil, err
	}
	return &deduplicator{rdb, c.SeenSet(handledKey, window, errorRate), log}, nil
}

// once returns nil if it has done the work. Any other result is the work's error, or one of the three above.
func (d *deduplicator) once(ctx context.Context, id string, work func(context.Context) error) error {
	// A sender that hangs up must not keep finished work from being recorded.
	ctx = context.WithoutCancel(ctx)

	// The claim comes before the peek, or another delivery could finish between the two.
	token := rand.Text()
	if err := d.claim(ctx, id, token); err != nil {
		return err
	}
	defer d.release(ctx, id, token)
	seen, err := d.handled.Peek(ctx, id)
	if err != nil {
		return fmt.Errorf("%w: %w", errCannotTell, err)
	}
	if seen {
		return errDuplicate
	}

	workCtx, cancel := context.WithTimeout(ctx, workTimeout)
	defer cancel()
	if err := work(workCtx); err != nil {
		return err
	}
	if _, err := d.handled.Record(ctx, id); err != nil {
		// The work is done, and an error would only ask for it again.
		d.log.Printf("event %q is handled, but a repeat of it may be too: %v", id, err)
	}
	return nil
}

func (d *deduplicator) claim(ctx context.Context, id, token string) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	claimed, err := d.rdb.SetNX(ctx, claimPrefix+id, token, claimLasts).Result()
	if err != nil {
		return fmt.Errorf("%w: %w", errCannotTell, err)
	}
	if !claimed {
		return errClaimed
	}
	return nil
}

// release leaves alone a claim that has run out and gone to another delivery.
func (d *deduplicator) release(ctx context.Context, id, token string) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if err := d.rdb.Do(ctx, "DELEX", claimPrefix+id, "IFEQ", token).Err(); err != nil {
		d.log.Printf("the claim on event %q is left to run out: %v", id, err)
	}
}
