package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"

	"github.com/redis/go-redis/v9"
)

const (
	idHeader     = "Webhook-Id"
	maxIDBytes   = 256
	maxBodyBytes = 1 << 20
)

// A receiver answers 200 only for an event that has been handled, so that the sender repeats any other.
type receiver struct {
	events *deduplicator
	log    *log.Logger
	handle eventHandler
}

// An eventHandler must give up when ctx ends.
type eventHandler func(ctx context.Context, id string, body []byte) error

func newReceiver(rdb redis.UniversalClient, log *log.Logger, handle eventHandler) (http.Handler, error) {
	events, err := newDeduplicator(rdb, log)
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("POST /webhook", &receiver{events, log, handle})
	return mux, nil
}

func (rc *receiver) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	id := r.Header.Get(idHeader)
	if id == "" || len(id) > maxIDBytes {
		http.Error(w, fmt.Sprintf("%s must have 1 to %d bytes", idHeader, maxIDBytes), http.StatusBadRequest)
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		http.Error(w, fmt.Sprintf("the body is over %d bytes", maxBodyBytes), http.StatusRequestEntityTooLarge)
		return
	}
	if err != nil || len(body) == 0 {
		http.Error(w, "the body is missing or cut short", http.StatusBadRequest)
		return
	}
	// Verify the sender's signature here. Otherwise anyone could use up the id of an event that is yet to come.

	err = rc.events.once(r.Context(), id, func(ctx context.Context) error { return rc.handle(ctx, id, body) })
	rc.answer(w, id, err)
}

func (rc *receiver) answer(w http.ResponseWriter, id string, outcome error) {
	switch {
	case outcome == nil:
		fmt.Fprintln(w, "handled")
	case errors.Is(outcome, errDuplicate):
		fmt.Fprintln(w, "duplicate")
	case errors.Is(outcome, errClaimed):
		// Not 200, since the delivery that has the claim may yet fail.
		http.Error(w, "in progress, try again later", http.StatusServiceUnavailable)
	case errors.Is(outcome, errCannotTell):
		rc.log.Printf("event %q: %v", id, outcome)
		http.Error(w, "unavailable, try again later", http.StatusServiceUnavailable)
	default:
		rc.log.Printf("event %q: %v", id, outcome)
		http.Error(w, "failed, try again later", http.StatusInternalServerError)
	}
}
