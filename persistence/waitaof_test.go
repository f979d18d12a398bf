package persistence_test

import (
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cellserver/cellserver/internal/dev/faultfs"
)

const synced, unsynced = "*2 :1 :0", "*2 :0 :0"

// awaited returns the replies to the last requests, after some time.
func (c *client) awaited(d time.Duration) string {
	pass(d)
	c.session.Serve(nil)
	return strings.TrimSpace(strings.ReplaceAll(string(c.replies), "\r\n", " "))
}

func (c *client) expectAfter(d time.Duration, want string) {
	c.t.Helper()
	if got := c.awaited(d); got != want {
		c.t.Errorf("after %v: got %q, want %q", d, got, want)
	}
}

func withServer(t *testing.T, test func(*testing.T, *server), flags ...string) {
	synctest.Test(t, func(t *testing.T) { test(t, start(t, faultfs.New(dataDir), flags...)) })
}

// survivesAPowerCut looks for all the data in a folder that has lost whatever was not synced.
func (s *server) survivesAPowerCut(t *testing.T) {
	t.Helper()
	left := s.files.PowerCut(0)
	expectData(t, left, s.read())
}

func TestWaitAOFReturnsOnceTheLogIsSynced(t *testing.T) {
	for _, policy := range []string{"always", "everysec"} {
		withServer(t, func(t *testing.T, s *server) {
			s.expect("WAITAOF 1 0 0", synced)
			for _, before := range []string{"PING", "BGREWRITEAOF", "CONFIG SET appendonly no\nSET off 1\nCONFIG SET appendonly yes"} {
				s.do(before)
				s.do("INCR count\nWAITAOF 1 0 0")
				if got := s.awaited(0); !strings.HasSuffix(got, synced) {
					t.Errorf("%s, after %s: %q", policy, before, got)
				}
				s.survivesAPowerCut(t)
			}
		}, "--appendfsync", policy)
	}
}

func TestWaitAOFFindsALoadedLogSynced(t *testing.T) {
	withServer(t, func(t *testing.T, s *server) {
		s.do("SET k 1")
		start(t, s.files.Kill(), "--appendfsync", "no").expect("WAITAOF 0 0 0", synced)
	})
}

func TestWaitAOFSyncsNothingUnderAppendfsyncNo(t *testing.T) {
	withServer(t, func(t *testing.T, s *server) {
		s.do("SET k 1\nWAITAOF 1 0 5000")
		s.expectAfter(4999*time.Millisecond, "+OK")
		s.expectAfter(time.Millisecond, "+OK "+unsynced)

		other := connect(t, s.engine)
		for _, syncs := range []string{"SAVE", "BGREWRITEAOF", "CONFIG SET appendfsync everysec"} {
			s.do("SET k 2\nWAITAOF 1 0 0")
			s.expectAfter(time.Minute, "+OK")
			other.do(syncs)
			s.expectAfter(time.Second, "+OK "+synced)
			s.survivesAPowerCut(t)
		}
	}, "--appendfsync", "no")
}

func TestWaitAOFDoesNotWaitInATransactionOrScript(t *testing.T) {
	withServer(t, func(_ *testing.T, s *server) {
		const script = `EVAL "return redis.call('WAITAOF', 1, 1, 0)" 0`
		s.expect("MULTI\nWAITAOF 1 1 0\nEXEC\n"+script, "*1 "+synced+" "+synced)
		s.expect("SET k 1\nMULTI\nWAITAOF 1 1 0\nEXEC\n"+script, "*1 "+unsynced+" "+unsynced)
	})
}

func TestWaitAOFOutlastsAFailingDisk(t *testing.T) {
	underEachFault(t, func(t *testing.T, s *server) {
		s.do("SET k 1\nWAITAOF 1 0 10000")
		s.expectAfter(10*time.Second, "+OK "+unsynced)
		s.do("WAITAOF 1 0 0")
		s.expectAfter(10*time.Second, "")
		s.files.SetHook(nil)
		s.expectAfter(recoveryTime, synced)
		s.survivesAPowerCut(t)
	}, "--stop-writes-on-bgsave-error", "no")
}

func TestWaitAOFWaitsForTheBaseOfANewLog(t *testing.T) {
	withServer(t, func(t *testing.T, s *server) {
		var isHeld atomic.Bool
		released := make(chan struct{})
		s.files.SetHook(func(op faultfs.Op) error {
			if op.Kind == faultfs.Rename && strings.HasSuffix(op.Path, ".base.rdb") {
				isHeld.Store(true)
				<-released
			}
			return nil
		})
		s.do("SET early 1\nMULTI\nCONFIG SET appendonly yes\nEXEC")
		pass(time.Second)
		s.do("SET late 1\nWAITAOF 1 0 0")
		s.expectAfter(5*time.Second, "+OK")
		close(released)
		s.expectAfter(0, "+OK "+synced)
		if !isHeld.Load() {
			t.Error("no base was written")
		}
		s.survivesAPowerCut(t)
	}, "--appendonly", "no")
}

func TestWaitAOFEndsWhenTheLogIsTurnedOff(t *testing.T) {
	const refusal = "-ERR WAITAOF cannot be used when numlocal is set but appendonly is disabled."
	withServer(t, func(t *testing.T, s *server) {
		forReplicas := connect(t, s.engine)
		s.do("SET k 1\nWAITAOF 1 1 0")
		forReplicas.do("WAITAOF 0 1 5000")
		s.expectAfter(2*time.Second, "+OK")
		connect(t, s.engine).expect("CONFIG SET appendonly no", "+OK")
		s.expectAfter(0, "+OK "+refusal)
		forReplicas.expectAfter(0, "")
		forReplicas.expectAfter(3*time.Second, unsynced)
		s.expect("WAITAOF 1 0 0\nWAITAOF 0 0 0", refusal+" "+unsynced)
	})
}
