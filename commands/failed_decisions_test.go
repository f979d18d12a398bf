package commands

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/faultfs"
	"github.com/cellserver/cellserver/internal/dev/testkit"
)

func expectFailedDecisions(t *testing.T, e *Engine, want string) {
	t.Helper()
	failed := e.inner().FailedDecisions()
	maps.DeleteFunc(failed, func(_ string, count int64) bool { return count == 0 })
	if got := strings.TrimPrefix(fmt.Sprint(failed), "map"); got != want {
		t.Errorf("the failed decisions are %s, and should be %s", got, want)
	}
}

func TestFailedDecisionsAreCountedByCause(t *testing.T) {
	const decisions = "\nCL.THROTTLE k 1 1 1\nCL.LIMIT 1 l BUCKET 1 1000"
	const others = "\nCL.LIMIT 1 k BUCKET 1 1000 PEEK\nSET k v\nNOSUCH"
	for lines, want := range map[string]string{
		"PING" + decisions + decisions + decisions:                              "[]",
		"CONFIG SET maxmemory 1\nSET a b" + decisions + others:                  "[oom:2]",
		"REPLICAOF 127.0.0.1 1" + decisions + others:                            "[readonly:2]",
		"CONFIG SET min-replicas-to-write 1" + decisions + others:               "[noreplicas:2]",
		"ACL SETUSER default -@write" + decisions + others:                      "[noperm:2]",
		"CONFIG SET requirepass a\nRESET" + decisions + others:                  "[noauth:2]",
		"RPUSH k 1\nRPUSH l 1" + decisions + others:                             "[wrongtype:2]",
		"CL.THROTTLE k\nCL.LIMIT\nCL.LIMIT 1 k UNKNOWN 1 1":                     "[other:3]",
		"RPUSH k 1\nCL.TAKE k FIXED 1 1\nCL.TAKE k FIXED 1 1 PEEK":              "[wrongtype:1]",
		"RPUSH k 1\nMULTI" + decisions + "\nEXEC":                               "[wrongtype:1]",
		`RPUSH k 1` + "\n" + `EVAL "redis.call('cl.throttle', 'k', 1, 1, 1)" 0`: "[wrongtype:1]",
	} {
		t.Run(want, func(t *testing.T) {
			c := newLoneClient(t)
			c.do("SET ballast 1\n" + lines)
			expectFailedDecisions(t, c.engine, want)
		})
	}
}

func TestTheDecisionsOfARefusedTransactionHaveFailed(t *testing.T) {
	c := newLoneClient(t)
	c.do("MULTI\nCL.THROTTLE a 1 1 1\nCL.THROTTLE b 1 1 1\nGET c")
	newTestClient(t, c.engine).do("REPLICAOF 127.0.0.1 1")
	testkit.ExpectParts(t, c.do("EXEC"), "-EXECABORT")
	expectFailedDecisions(t, c.engine, "[readonly:2]")
}

func TestAFailedDecisionThatIsUndoneIsNotCounted(t *testing.T) {
	s := newTrialServer(t)
	s.onlyInUndoneRun("redis.pcall('cl.throttle', 'k', 'x', 1, 1)")
	expectFailedDecisions(t, s.engine, "[]")
}

func TestAFailingDiskShowsInPingAndInTheFailedDecisions(t *testing.T) {
	s := newCopiedServer(t)
	s.files.SetHook(func(faultfs.Op) error { return errors.New("the disk is full") })
	defer s.files.SetHook(nil)
	const misconf = "-MISCONF Errors writing to the AOF file"
	testkit.ExpectParts(t, s.do("SET other 1\nCL.THROTTLE in-progress 1 1 1"), misconf)
	testkit.ExpectParts(t, s.do("CL.THROTTLE later 1 1 1"), misconf)
	testkit.ExpectParts(t, s.do("PING"), misconf)
	s.expect(`EVAL "return redis.call('ping')" 0`+"\nECHO a", "+PONG $1 a")
	expectFailedDecisions(t, s.engine, "[misconf:2]")
	s.expect("CONFIG SET stop-writes-on-bgsave-error no\nPING", "+OK +PONG")
}
