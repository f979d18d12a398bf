package commands

import (
	"context"
	"math"
	"time"

	"github.com/cellserver/cellserver/internal/replication"
	"github.com/cellserver/cellserver/internal/util/number"
)

func waitCommands() []command {
	return []command{
		{name: "wait", arity: 3, flags: blocking | endsBatch, acl: aclConnection, run: wait,
			syntax:  "numreplicas timeout",
			summary: "Waits until that many replicas have every write so far, or for that many milliseconds, and counts those that have."},
	}
}

// A waiting is a WAIT in progress. Meanwhile the connection is read, so that
// its end is noticed, and nothing that arrives is served.
type waiting struct {
	cancel context.CancelFunc
	done   chan struct{} // closed when the rest is set
	count  int64
	err    error
}

func wait(c *call) error {
	node := c.engine.node
	if node.Following() {
		return replyError("ERR WAIT cannot be used with replica instances. Please also note that since Redis 4.0 " +
			"if a replica is configured to be writable (which is not the default) writes to replicas are just local and are not propagated.")
	}
	wanted, err := parseInt(c.args[1])
	if err != nil {
		return err
	}
	timeout, err := c.parseTimeout(c.args[2])
	if err != nil {
		return err
	}
	mark := node.LastWrite()
	if count := node.Confirmations(mark); count >= wanted || c.inExec || c.inScript() {
		return c.replyInt(count)
	}
	c.session.startWaiting(mark, wanted, timeout)
	c.saveSession()
	return nil
}

func (c *call) parseTimeout(arg []byte) (time.Duration, error) {
	const forever = math.MaxInt64 / int64(time.Millisecond)
	switch millis, ok := number.ParseInt(arg); {
	case !ok:
		return 0, replyError("ERR timeout is not an integer or out of range")
	case millis < 0:
		return 0, replyError("ERR timeout is negative")
	case millis > math.MaxInt64-c.tx.NowMillis():
		return 0, replyError("ERR timeout is out of range")
	case millis > 0 && millis < forever:
		return time.Duration(millis) * time.Millisecond, nil
	}
	return math.MaxInt64, nil
}

func (s *Session) startWaiting(mark replication.Mark, wanted int64, timeout time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	w := &waiting{cancel: cancel, done: make(chan struct{})}
	s.waiting = w
	s.engine.stats.blockedClients.Add(1)
	go func() {
		w.count, w.err = s.engine.node.Wait(ctx, mark, wanted)
		close(w.done)
		s.conn.Wake()
	}()
}

// finishWait writes the reply to WAIT, if there is one yet.
func (c *call) finishWait() bool {
	w := c.session.waiting
	select {
	case <-w.done:
	default:
		return false
	}
	c.session.stopWaiting()
	if w.err == nil {
		c.out.Int(w.count)
		return true
	}
	c.fail(replyError("UNBLOCKED force unblock from blocking operation, instance state changed (master -> replica?)"))
	c.session.closing = true
	return false
}

func (s *Session) stopWaiting() {
	if w := s.waiting; w != nil {
		w.cancel()
		<-w.done
		s.waiting = nil
		s.engine.stats.blockedClients.Add(-1)
	}
}
