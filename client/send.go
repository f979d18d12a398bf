package client

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cellserver/cellserver/internal/util/sleep"
)

// A request is a command's words.
type request struct {
	args  []any
	keyAt int8 // the place of the first key among args
}

func newRequest(name, key string, args ...any) request {
	return request{args: append([]any{name, key}, args...), keyAt: 1}
}

func (r *request) add(args ...any) { r.args = append(r.args, args...) }

func (r request) key() string { return r.args[r.keyAt].(string) }

func (r request) wrap(err error) error { return fmt.Errorf("client: %s: %w", r.args[0], err) }

// A command is never sent again by go-redis after a lost reply, which would charge twice. MOVED and ASK are still followed.
type command struct{ *redis.Cmd }

func newCommand(ctx context.Context, r request) command {
	cmd := command{redis.NewCmd(ctx, r.args...)}
	cmd.SetFirstKeyPos(r.keyAt)
	return cmd
}

func (command) NoRetry() bool { return true }

// blameIfUnanswered is for a hook that fails a pipeline without running it.
func (c command) blameIfUnanswered(err error) {
	if c.Val() == nil && c.Err() == nil {
		c.SetErr(err)
	}
}

// ask sends a request and reads its reply.
func ask[T any](ctx context.Context, c *Client, r request, read func(*reader, any) T) (T, error) {
	replies, err := c.exchange(ctx, r)
	if err != nil {
		var none T
		return none, err
	}
	return readReply(r, replies[0], read)
}

// askEach ends a request with the items, and reads a flag for each. If one is refused, those before it come with the error.
func (c *Client) askEach(ctx context.Context, r request, items []string) ([]bool, error) {
	if len(items) == 0 {
		return nil, nil
	}
	for _, item := range items {
		r.add(item)
	}
	var refusal error
	answers, err := ask(ctx, c, r, func(rd *reader, reply any) (answers []bool) {
		for _, element := range rd.tuple(reply, 1) {
			if err, refused := element.(error); refused {
				refusal = r.wrap(err)
				return answers
			}
			answers = append(answers, rd.flag(element))
		}
		if len(answers) != len(items) {
			rd.complain(fmt.Sprint(len(answers), " answers"), "one for each item")
		}
		return answers
	})
	if err != nil {
		return nil, err
	}
	return answers, refusal
}

// exchange sends requests for one key in a row, and returns their replies within the Timeout.
// If one fails, the replies before it come with the error.
func (c *Client) exchange(ctx context.Context, requests ...request) ([]any, error) {
	if err := c.servers.checkRoutable(requests[0].key()); err != nil {
		return nil, requests[0].wrap(err)
	}
	deadline := time.Now().Add(c.config.Timeout)
	for pause := 5 * time.Millisecond; ; pause *= 2 {
		commands, err := c.attempt(ctx, deadline, requests)
		if err != nil {
			return nil, requests[0].wrap(err)
		}
		// Only the first request can charge, so its refusal proves that nothing was.
		mayRepeat := isPassing(commands[0].Err()) && 2*pause < time.Until(deadline)
		if !mayRepeat {
			return c.collect(requests, commands)
		}
		c.servers.lookForFailover()
		if err := sleep.For(ctx, pause); err != nil {
			return nil, requests[0].wrap(err)
		}
	}
}

func (c *Client) attempt(ctx context.Context, deadline time.Time, requests []request) ([]command, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	pending := &call{ctx: ctx, deadline: deadline, done: make(chan struct{})}
	for _, r := range requests {
		pending.commands = append(pending.commands, newCommand(ctx, r))
	}
	timeout := time.NewTimer(time.Until(deadline))
	defer timeout.Stop()
	c.batcher.submit(c.servers.of(requests[0].key()), pending)
	select {
	case <-pending.done:
	case <-timeout.C:
	case <-ctx.Done():
	}
	select {
	case <-pending.done: // an answer that is there counts, however late this goroutine woke
		return pending.commands, nil
	default:
	}
	pending.abandoned.Store(true)
	if time.Now().Before(deadline) {
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			c.servers.lookForFailover() // callers with short deadlines might never see a timeout of ours
		}
		return nil, ctx.Err()
	}
	return nil, c.outage(fmt.Errorf("no answer in %v: %w", c.config.Timeout, os.ErrDeadlineExceeded))
}

func (c *Client) collect(requests []request, commands []command) ([]any, error) {
	replies := make([]any, len(commands))
	for i, cmd := range commands {
		reply, err := cmd.Result()
		switch {
		case err == nil, err == redis.Nil: //nolint:errorlint // a wrapped Nil is Sentinel's, which does not know the primary's name
			replies[i] = reply
		case c.servers.isUnavailable(err):
			return replies[:i], requests[i].wrap(c.outage(err))
		default:
			return replies[:i], requests[i].wrap(err)
		}
	}
	return replies, nil
}

func (c *Client) outage(cause error) error {
	c.servers.lookForFailover()
	return fmt.Errorf("%w: %w", ErrUnavailable, cause)
}
