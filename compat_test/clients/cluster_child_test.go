package clients_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A childClient is a clusterClient in another language. It is a process that reads a childRequest from each line of
// its input, runs them side by side, writes a childReport in each line of its output, and ends with its input.
type childClient struct {
	requests  io.Writer
	lastID    atomic.Int64
	waiting   sync.Map // a request's ID to its chan childReport
	listeners sync.Map // a channel's name to its func(string)
	ended     chan struct{}
}

type childRequest struct {
	ID        int64  `json:"id"`
	Operation string `json:"operation"`
	Args      []any  `json:"args"`
}

// A childReport answers a request or, if it has a Channel, passes on a message.
type childReport struct {
	ID            int64
	Result        json.RawMessage
	Error         string
	Channel, Text string
}

func startChildClient(t *testing.T, dir, program, file string, addrs []string) *childClient {
	cmd := exec.CommandContext(t.Context(), program, append([]string{file}, addrs...)...)
	cmd.Dir, cmd.Stderr = dir, t.Output()
	requests, err := cmd.StdinPipe()
	check(t, err)
	reports, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	c := &childClient{requests: requests, ended: make(chan struct{})}
	go c.dispatch(reports)
	t.Cleanup(func() {
		<-c.ended
		_ = cmd.Wait() // the end of the test has killed it
	})
	check(t, c.call(nil, "connect"))
	return c
}

func (c *childClient) dispatch(output io.Reader) {
	defer close(c.ended)
	reports := json.NewDecoder(output)
	for {
		var report childReport
		if err := reports.Decode(&report); err != nil {
			return
		}
		if hear, ok := c.listeners.Load(report.Channel); ok {
			hear.(func(string))(report.Text)
		}
		if answer, ok := c.waiting.Load(report.ID); ok {
			answer.(chan childReport) <- report
		}
	}
}

// call stores the operation's result in result, unless that is nil.
func (c *childClient) call(result any, operation string, args ...any) error {
	request := childRequest{c.lastID.Add(1), operation, append([]any{}, args...)}
	answer := make(chan childReport, 1)
	c.waiting.Store(request.ID, answer)
	defer c.waiting.Delete(request.ID)
	if err := json.NewEncoder(c.requests).Encode(request); err != nil {
		return err
	}
	select {
	case report := <-answer:
		return report.decode(result)
	case <-c.ended:
		return errors.New("the client's process has ended")
	case <-time.After(patience):
		return fmt.Errorf("%s has not returned in %s", operation, patience)
	}
}

func (r childReport) decode(result any) error {
	switch {
	case r.Error != "":
		return errors.New(r.Error)
	case result == nil:
		return nil
	}
	return json.Unmarshal(r.Result, result)
}

func (c *childClient) numbers(operation string, args ...any) (numbers []int64, err error) {
	err = c.call(&numbers, operation, args...)
	return numbers, err
}

func (c *childClient) increment(key string) (count int64, err error) {
	err = c.call(&count, "increment", key)
	return count, err
}

func (c *childClient) limit(key string, words ...string) ([]int64, error) {
	return c.numbers("limit", key, words)
}

func (c *childClient) pipeline(keys []string) ([]int64, error) { return c.numbers("pipeline", keys) }

func (c *childClient) transaction(keys []string) ([]int64, error) {
	return c.numbers("transaction", keys)
}

func (c *childClient) script(keys []string) ([]int64, error) {
	return c.numbers("script", incrementBoth, keys)
}

func (c *childClient) subscribe(channel string, hear func(string)) error {
	c.listeners.Store(channel, hear)
	return c.call(nil, "subscribe", channel)
}

func (c *childClient) publish(channel, text string) error {
	return c.call(nil, "publish", channel, text)
}
