package commands

import (
	"net"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/replication"
	"github.com/cellserver/cellserver/keyspace"
)

const readOnlyReply = "-" + string(engine.ErrReadOnly)

// A test engine does no background work, so a replica never connects.
func TestAReplicaOnlyReads(t *testing.T) {
	c := newLoneClient(t)
	c.expect("SET k 1\nREPLICAOF 127.0.0.1 1\nSLAVEOF 127.0.0.1 1", "+OK +OK +OK Already connected to specified master")
	c.expect("ROLE", "*5 $5 slave $9 127.0.0.1 :1 $7 connect :-1")
	for _, line := range []string{"SET k 2", "CL.THROTTLE u 1 1 1 0", "CL.LIMIT 1 u FIXED 5 1000", "BF.ADD f a", "FLUSHALL",
		`EVAL "#!lua\nreturn 1" 0`, `EVAL "return redis.pcall('DEL', 'k')" 0`,
		`EVAL "redis.call('CL.LIMIT', 1, 'u', 'FIXED', 5, 1000, 'PEEK') return redis.pcall('DEL', 'k')" 0`} {
		c.expect(line, readOnlyReply)
	}
	c.expect("MULTI\nGET k\nCL.LIMIT 1 u BUCKET 5 1000 PEEK\nEXEC", "+OK +QUEUED +QUEUED *2 $1 1 *7 :0 :5 :4 :-1 :200 :0 :0")
	c.expect(`EVAL "return redis.call('GET', 'k')" 0`, "$1 1")
	c.expect("SYNC", "-NOMASTERLINK Can't SYNC while not connected with my master")
	c.expect("REPLICAOF no one\nINCR k\nROLE", "+OK :2 *3 $6 master :0 *0")
}

func TestATransactionDoesNotWriteOnAReplica(t *testing.T) {
	e := newTestEngine(t)
	c, other := newTestClient(t, e), newTestClient(t, e)
	c.expect("MULTI\nSET k 1", "+OK +QUEUED")
	other.do("REPLICAOF 127.0.0.1 1")
	c.expect("EXEC", "-EXECABORT Transaction discarded because of: "+string(engine.ErrReadOnly))
	c.do("REPLICAOF NO ONE\nMULTI\nSET before 1\nREPLICAOF 127.0.0.1 1\nSET after 1")
	c.expect("EXEC\nKEYS *", "*3 +OK +OK "+readOnlyReply+" *1 $6 before")
}

func TestAStaleReplica(t *testing.T) {
	const down = "-" + string(engine.ErrPrimaryDown)
	c := newLoneClient(t, "--replicaof", "127.0.0.1 1", "--slave-serve-stale-data", "no")
	c.expect("GET k\nPING\nEVAL 'return 1' 0", down+" "+down+" "+down)
	c.expect(`EVAL "#!lua flags=no-writes,allow-stale\nreturn {1, redis.pcall('GET', 'k')}" 0`,
		"*2 :1 -ERR Can not execute the command on a stale replica")
	c.expect("MULTI\nREPLICAOF NO ONE\nEXEC\nGET k", "+OK +QUEUED *1 +OK $-1")
}

func TestTooFewReplicas(t *testing.T) {
	const refusal = "-" + string(engine.ErrNoReplicas)
	c := newLoneClient(t, "--min-replicas-to-write", "1")
	c.expect("CL.THROTTLE u 1 1 1\nGET k\nEVAL \"return redis.pcall('SET', 'k', 1)\" 0", refusal+" $-1 "+refusal)
	c.expect("CONFIG SET min-slaves-max-lag 0\nSET k 1", "+OK +OK")
	c.expect("CONFIG GET min-*-max-lag", "*4 $20 min-replicas-max-lag $1 0 $18 min-slaves-max-lag $1 0")
}

func TestHostsStayOneFieldOfInfo(t *testing.T) {
	c := newLoneClient(t)
	for _, host := range []string{"", "a\r\nrole:master", "a,port=1", strings.Repeat("h", 256)} {
		if !c.ask("REPLICAOF", host, "1").IsError() || !c.ask("REPLCONF", "ip-address", host).IsError() {
			t.Errorf("%q is taken", host)
		}
	}
}

func TestWaitHoldsBackWhatFollowsIt(t *testing.T) {
	c := newLoneClient(t)
	c.expect("WAIT 0 0\nMULTI\nWAIT 1 0\nEXEC\nEVAL \"return redis.call('WAIT', 1, 0)\" 0", ":0 +OK +QUEUED *1 :0 :0")
	input := []byte("PING\nWAIT 1 1\nECHO after\n")
	consumed, _ := c.Serve(input)
	if string(c.replies) != "+PONG\r\n" {
		t.Errorf("before the timeout: %q", c.replies)
	}
	<-c.woken
	c.Serve(input[consumed:])
	if string(c.replies) != "+PONG\r\n:0\r\n$5\r\nafter\r\n" {
		t.Errorf("after it: %q", c.replies)
	}
}

func TestAFollowerAppliesATransactionAsOneUnit(t *testing.T) {
	e := newTestEngine(t)
	effects := captureEffects(e)
	socket, _ := net.Pipe()
	follower, tx := e.inner().NewFollower(socket), e.inner().Keyspace().NewTx()
	defer follower.Close()
	apply := func(units ...string) error {
		var parsed []replication.Unit
		for _, unit := range units {
			var commands replication.Unit
			for line := range strings.SplitSeq(unit, ";") {
				var words [][]byte
				for word := range strings.FieldsSeq(line) {
					words = append(words, []byte(word))
				}
				commands = append(commands, words)
			}
			parsed = append(parsed, commands)
		}
		tx.Begin(keyspace.Shards(0))
		defer tx.Release()
		follower.Prepare(parsed)
		return follower.Apply(tx)
	}
	if err := apply("SET a 1", "SET b 2; DEL a"); err != nil || effects() != "[SET a 1]\n[SET b 2][DEL a]" {
		t.Errorf("got %v", err)
	}
	for _, unserved := range []string{"XADD a * b c", "SET a", "GET a", "SHUTDOWN", "EVAL return 0", "CONFIG SET port 1"} {
		if err := apply("SET c 3; " + unserved); err == nil || effects() != "" {
			t.Errorf("%s: %v", unserved, err)
		}
	}
	c := newTestClient(t, e)
	if list := c.ask("CLIENT", "LIST", "TYPE", "master").Text; strings.Count(list, "flags=M ") != 1 {
		t.Errorf("got %q", list)
	}
	c.expect("CLIENT KILL TYPE master", ":1")
}

func TestAFullReplicaSaysThatItIsReadOnly(t *testing.T) {
	c := newLoneClient(t)
	c.do("SET k 1\nCONFIG SET maxmemory 1\nREPLICAOF 127.0.0.1 1")
	for _, line := range []string{"SET k 2", `EVAL "#!lua\nreturn 1" 0`, `EVAL "return redis.pcall('SET', 'k', 2)" 0`} {
		c.expect(line, readOnlyReply)
	}
}
