package commands

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestAPanicEndsItsConnectionAndReleasesItsLocks(t *testing.T) {
	e := newTestEngine(t)
	e.inner().Table().Add(&command{Name: "bug", Arity: 1, Flags: allShards, Run: func(*call) error { panic("a bug") }}, "server")
	if _, open := newTestClient(t, e).Serve([]byte("BUG\n")); open {
		t.Error("the connection stays open")
	}
	newTestClient(t, e).expect("SET k v\nCL.CLOCK HELP x", "+OK -ERR wrong number of arguments for 'cl.clock|help' command")
}

func TestARefusalHasNoEffectAndATransactionIsOneUnit(t *testing.T) {
	e := newTestEngine(t)
	effects, c := captureEffects(e), newTestClient(t, e)
	c.do("CL.THROTTLE k 0 1 60\nCL.THROTTLE k 0 1 60\nMULTI\nEXPIRE k 5\nRENAME k j\nSELECT 1\nFLUSHDB\nEXEC")
	now := e.inner().Host().Clock.Now()
	want := fmt.Sprintf("[SET k %d PXAT %d]\n[PEXPIREAT k %d][RENAME k j][SELECT 1][FLUSHDB]", now+60e9, now/1e6+60e3, now/1e6+5e3)
	if got := effects(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestTransactionsOverManyShardsNeitherInterleaveNorDeadlock(t *testing.T) {
	e := newTestEngine(t, "--test-clock", "yes")
	var clients sync.WaitGroup
	for i := range 4 {
		c := newTestClient(t, e)
		keys := strings.Fields("a b c d e f g h")
		keys = append(keys[i:], keys[:i]...)
		script := "MULTI\nINCR " + strings.Join(keys, "\nINCR ") + strings.Repeat("\nCL.CLOCK FREEZE", i%2) + "\nEXEC"
		clients.Go(func() {
			for range 300 {
				_, results, _ := strings.Cut(c.do(script), "\r\n:")
				first, _, _ := strings.Cut(results, "\r\n")
				if strings.Count(":"+results, ":"+first+"\r\n") != len(keys) {
					t.Errorf("the counters differ: %q", results)
					return
				}
			}
		})
	}
	clients.Wait()
	newTestClient(t, e).expect("GET h", "$4 1200")
}

func TestACommandBehindASlowOneSeesTheTimeThatPassed(t *testing.T) {
	e := newTestEngine(t)
	e.inner().Table().Add(&command{Name: "slow", Arity: 1, Run: func(c *call) error {
		_ = e.inner().Host().Clock.Advance(time.Second)
		return c.OK()
	}}, "server")
	newTestClient(t, e).expect("SET k v PX 1500\nSLOW\nPTTL k", "+OK +OK :500")
}

func TestAClientThatNeitherAuthenticatesNorReadsIsCutOff(t *testing.T) {
	c := newTestClient(t, newTestEngine(t, "--requirepass", "secret"))
	c.do(strings.Repeat("x\n", 100_000))
	if !c.aborted || c.inner().Profile().BytesOut > 1<<20 {
		t.Errorf("aborted: %v, after %d bytes", c.aborted, c.inner().Profile().BytesOut)
	}
}

func TestClientListAndKill(t *testing.T) {
	e := newTestEngine(t)
	first, second := newTestClient(t, e), newTestClient(t, e)
	first.do("CLIENT SETNAME api\nSELECT 3\nWATCH k\nMULTI\nPING")
	want := "id=1 addr=127.0.0.1:1 laddr=127.0.0.1:6379 name=api age=0 idle=0 flags=x db=3 sub=0 psub=0 ssub=0 multi=1 watch=1 cmd=ping "
	if got := second.do("CLIENT LIST ID 1"); !strings.Contains(got, want) {
		t.Errorf("got %q", got)
	}
	second.expect("CLIENT KILL TYPE normal\nCLIENT KILL ID 1", ":1 :0")
	if first.do("EXEC") != "" || !first.aborted {
		t.Error("a killed session goes on")
	}
}

func TestConfigSetChangesAllOrNothing(t *testing.T) {
	c := newTestClient(t, newTestEngine(t))
	c.expect("CONFIG SET bf-initial-size 7 bf-expansion-factor x",
		"-ERR CONFIG SET failed (possibly related to argument 'bf-expansion-factor') - argument couldn't be parsed into an integer")
	c.expect("CONFIG GET bf-init*", "*2 $15 bf-initial-size $3 100")
	c.expect("CONFIG SET BF-Max-Filter-Size 2MB requirepass x\nCONFIG GET bf-max*", "+OK *2 $18 bf-max-filter-size $7 2097152")
	newTestClient(t, c.engine).expect("PING\nAUTH y\nAUTH x\nPING",
		"-NOAUTH Authentication required. -WRONGPASS invalid username-password pair or user is disabled. +OK +PONG")
}
