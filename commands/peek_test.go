package commands

import (
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/engine"
)

const (
	charge       = "CL.LIMIT 1 u FIXED 5 1000"
	peek         = charge + " PEEK"
	chargeInLua  = `return redis.pcall('CL.LIMIT', 1, KEYS[1], 'FIXED', 5, 1000)" 1 u`
	peekInLua    = `return redis.pcall('CL.LIMIT', 1, KEYS[1], 'FIXED', 5, 1000, 'peek')" 1 u`
	firstAllowed = "*7 :0 :5 :4 :-1 :1000 :0 :0"
)

// newPeekClient's clock stands at the start of a window.
func newPeekClient(t *testing.T, flags ...string) *testClient {
	c := newLoneClient(t, flags...)
	const second = 1e9
	if err := c.engine.AdvanceClock(time.Duration(second - c.engine.inner().Host().Clock.Now()%second)); err != nil {
		t.Fatal(err)
	}
	return c
}

func TestPeekWorksInAReadOnlyScript(t *testing.T) {
	const refused = "-ERR Write commands are not allowed from read-only scripts."
	c := newPeekClient(t)
	for _, start := range []string{`EVAL_RO "`, `EVAL "#!lua flags=no-writes\n`} {
		c.expect(start+peekInLua, firstAllowed)
		c.expect(start+chargeInLua, refused)
	}
	c.expect(`EVAL_RO "return redis.pcall('CL.LIMIT', 1, 'peek', 'FIXED', 5, 1000)" 0`, refused)
	c.expect("DBSIZE", ":0")
}

func TestPeekNeedsOnlyTheRightToRead(t *testing.T) {
	const noKey, noCommand = "-NOPERM No permissions to access a key", "-NOPERM User u has no permissions to run the 'cl.limit' command"
	for rules, want := range map[string]struct{ peek, charge string }{
		"%R~* +@all":          {firstAllowed, noKey},
		"%R~* +cl.limit":      {firstAllowed, noKey},
		"%R~* +@read":         {firstAllowed, noCommand},
		"~* +@all -@write":    {firstAllowed, noCommand},
		"~* +@write":          {firstAllowed, firstAllowed},
		"%W~* +@all":          {noKey, noKey},
		"%R~other +@all":      {noKey, noKey},
		"~* +@read -cl.limit": {noCommand, noCommand},
		"~* +get":             {noCommand, noCommand},
	} {
		c := newPeekClient(t, "--user", "u on nopass "+rules)
		c.expect("AUTH u x\n"+peek+"\n"+charge, "+OK "+want.peek+" "+want.charge)
	}
	c := newPeekClient(t, "--user", "u on nopass %R~* +@all")
	c.expect("AUTH u x\nMULTI\n"+peek+"\nEXEC", "+OK +OK +QUEUED *1 "+firstAllowed)
	c.expect(`EVAL_RO "`+peekInLua, firstAllowed)
	c.expect(`EVAL_RO "return redis.acl_check_cmd('CL.LIMIT', 1, 'u', 'FIXED', 5, 1000, 'PEEK')" 0`, ":1")
}

func TestPeekWorksWhileWritesAreRefused(t *testing.T) {
	c := newPeekClient(t, "--min-replicas-to-write", "1")
	c.expect(peek+"\n"+peek+" MAXWAIT 5\n"+charge, firstAllowed+" "+firstAllowed+" -"+string(engine.ErrNoReplicas))
}

func TestTakeIsAReadOnlyWithPeek(t *testing.T) {
	const refused = "-" + string(engine.ErrNoReplicas)
	c := newPeekClient(t, "--min-replicas-to-write", "1")
	for request, want := range map[string]string{
		"CL.TAKE u FIXED 5 1000 PEEK":           firstAllowed,
		"CL.TAKE u FIXED 5 1000 PEEK MAXWAIT 5": firstAllowed,
		"CL.TAKE u FIXED 5 1000 MAXWAIT 5 peek": firstAllowed,
		"CL.TAKE peek FIXED 5 1000 PEEK":        firstAllowed,
		"CL.TAKE u FIXED 5 1000":                refused,
		"CL.TAKE peek FIXED 5 1000":             refused,
		"CL.TAKE peek FIXED 5 1000 MAXWAIT 5":   refused,
	} {
		c.expect(request, want)
	}
}

func TestTakeHasItsOwnAccessRule(t *testing.T) {
	const take = "CL.TAKE u FIXED 5 1000"
	const noKey, noCommand = "-NOPERM No permissions to access a key", "-NOPERM User u has no permissions to run the 'cl.take' command"
	for rules, want := range map[string]struct{ peek, charge string }{
		"~u +cl.take":     {firstAllowed, firstAllowed},
		"%R~u +cl.take":   {firstAllowed, noKey},
		"%R~u +@read":     {firstAllowed, noCommand},
		"~other +cl.take": {noKey, noKey},
		"~u +cl.limit":    {noCommand, noCommand},
	} {
		c := newPeekClient(t, "--user", "u on nopass "+rules)
		c.expect("AUTH u x\n"+take+" PEEK\n"+take, "+OK "+want.peek+" "+want.charge)
	}
}

func TestPeekEvictsNothing(t *testing.T) {
	c := newPeekClient(t, "--maxmemory-policy", "allkeys-lru")
	c.expect("SET k v\nCONFIG SET maxmemory 1\n"+peek+"\nDBSIZE", "+OK +OK "+firstAllowed+" :1")
}

func TestPeekIsTrackedLikeAnyRead(t *testing.T) {
	e := newTestEngine(t)
	tracker := newTracker(t, e, "")
	tracker.do("CL.LIMIT 1 k FIXED 5 1000 PEEK")
	newTestClient(t, e).do("CL.LIMIT 1 k FIXED 5 1000")
	tracker.expect("", invalidatesK)
}
