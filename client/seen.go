package client

import (
	"context"
	"fmt"
	"strconv"
	"time"
)

// A SeenSet tells whether an item was seen within a window of time, with CL.SEEN on one key.
// FailMode does not apply to it: an outage is an error that wraps ErrUnavailable.
type SeenSet struct {
	client    *Client
	key       string
	window    time.Duration
	errorRate float64
}

// SeenInfo describes the key of a SeenSet.
type SeenInfo struct {
	// Window and ErrorRate are those of the latest call that recorded.
	Window    time.Duration
	ErrorRate float64
	// Items is about how many distinct ones it remembers.
	Items, Bytes int64
	// ResetAfter is how long until it has forgotten them all.
	ResetAfter time.Duration
}

// SeenSet does not contact the server. The window is rounded up to whole milliseconds.
// errorRate is the share of new items that may be taken for seen.
func (c *Client) SeenSet(key string, window time.Duration, errorRate float64) SeenSet {
	return SeenSet{c, key, window, errorRate}
}

// Record tells whether the item was seen within the window, and remembers it from now on in either case.
// After ErrUnavailable it may have been recorded, so a second call can answer true because of the first.
func (s SeenSet) Record(ctx context.Context, item string) (seen bool, err error) {
	return onlyAnswer(s.RecordMany(ctx, item))
}

// RecordMany is Record for each of up to 100,000 items in turn. It records all or none.
func (s SeenSet) RecordMany(ctx context.Context, items ...string) (seen []bool, err error) {
	return s.askEach(ctx, items, "ITEMS")
}

// Peek gives the answer that Record would, and changes nothing.
func (s SeenSet) Peek(ctx context.Context, item string) (seen bool, err error) {
	return onlyAnswer(s.PeekMany(ctx, item))
}

// PeekMany is Peek for each of up to 100,000 items.
func (s SeenSet) PeekMany(ctx context.Context, items ...string) (seen []bool, err error) {
	return s.askEach(ctx, items, "PEEK", "ITEMS")
}

func (s SeenSet) askEach(ctx context.Context, items []string, words ...any) ([]bool, error) {
	r := newRequest("CL.SEEN", s.key, millisRoundedUp(s.window), s.errorRate)
	if s.window <= 0 {
		return nil, r.wrap(fmt.Errorf("the window of %v is not positive", s.window))
	}
	r.add(words...)
	return s.client.askEach(ctx, r, items)
}

func millisRoundedUp(d time.Duration) int64 {
	if d%time.Millisecond > 0 {
		return d.Milliseconds() + 1
	}
	return d.Milliseconds()
}

func onlyAnswer(answers []bool, err error) (bool, error) {
	if err != nil {
		return false, err
	}
	return answers[0], nil
}

func readSeenInfo(f fields) *SeenInfo {
	rate := f.text("error_rate")
	errorRate, err := strconv.ParseFloat(rate, 64)
	if err != nil {
		f.reader.complain(rate, "an error rate")
	}
	return &SeenInfo{
		Window:     f.milliseconds("window_ms"),
		ErrorRate:  errorRate,
		Items:      f.integer("items"),
		Bytes:      f.integer("bytes"),
		ResetAfter: f.milliseconds("reset_after_ms"),
	}
}
