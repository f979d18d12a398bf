package commands

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cellserver/cellserver/internal/dev/faultfs"
	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// waiter returns a client that is blocked by the command.
func waiter(t *testing.T, e *Engine, line string) *testClient {
	t.Helper()
	c := newTestClient(t, e)
	c.expect(line, "")
	return c
}

// expectWoken compares what a client that has been woken is told.
func (c *testClient) expectWoken(want string) {
	c.t.Helper()
	select {
	case <-c.woken:
		c.expect("", want)
	default:
		c.t.Errorf("still waiting for %s", want)
	}
}

func (c *testClient) expectWaiting() {
	c.t.Helper()
	c.expect("PING", "")
}

func TestAWaitEndsAtItsTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := newTestEngine(t)
		soon, never := waiter(t, e, "BLMOVE a b LEFT LEFT 1.5"), waiter(t, e, "BZPOPMIN a 0")
		time.Sleep(1499 * time.Millisecond)
		synctest.Wait()
		soon.expectWaiting()
		time.Sleep(time.Millisecond)
		synctest.Wait()
		soon.expectWoken("*-1")
		soon.expect("RPUSH a x\nLLEN a", ":1 :1")
		time.Sleep(1000 * time.Hour)
		never.expectWaiting()
	})
}

func TestAWaiterThatIsClosedOrKilledTakesNothing(t *testing.T) {
	e := newTestEngine(t)
	closed, killed, last := waiter(t, e, "BLPOP a 0"), waiter(t, e, "BLPOP a 0"), waiter(t, e, "BLPOP a 0")
	closed.Close()
	newTestClient(t, e).expect(fmt.Sprintf("CLIENT KILL ID %d\nRPUSH a x y\nLRANGE a 0 -1", killed.inner().ID()), ":1 :2 *1 $1 y")
	last.expectWoken("*2 $1 a $1 x")
}

func TestWaitersAreSentAwayByANewReplica(t *testing.T) {
	e := newTestEngine(t)
	c := waiter(t, e, "BLPOP a 0")
	newTestClient(t, e).do("REPLICAOF 127.0.0.1 1")
	<-c.woken
	if _, open := c.Serve(nil); open || !strings.HasPrefix(string(c.replies), "-UNBLOCKED force unblock") {
		t.Errorf("open is %v after %q", open, c.replies)
	}
}

func TestAWaiterThatHasLostItsAccessTakesNothing(t *testing.T) {
	e := newTestEngine(t)
	admin, c := newTestClient(t, e), newTestClient(t, e)
	admin.do("ACL SETUSER worker on nopass ~* +@all")
	c.expect("AUTH worker any\nBLPOP a 0", "+OK")
	admin.expect("ACL SETUSER worker resetkeys ~b\nRPUSH a x\nLLEN a", "+OK :1 :1")
	c.expectWoken("-NOPERM No permissions to access a key")
}

func TestWaitCanBeUnblocked(t *testing.T) {
	e := newTestEngine(t)
	admin := newTestClient(t, e)
	for how, want := range map[string]string{"TIMEOUT": ":0", "ERROR": "-UNBLOCKED client unblocked via CLIENT UNBLOCK"} {
		c := waiter(t, e, "WAIT 1 0")
		admin.expect(fmt.Sprint("CLIENT UNBLOCK ", c.inner().ID(), " ", how), ":1")
		<-c.woken
		c.expect("", want)
	}
}

func TestAServedWaiterIsInTheUnitThatServedIt(t *testing.T) {
	e := newTestEngine(t)
	effects := captureEffects(e)
	waiter(t, e, "BLMOVE a b RIGHT LEFT 0")
	waiter(t, e, "BLMPOP 0 1 a LEFT COUNT 2")
	newTestClient(t, e).do("RPUSH a 1 2 3 4")
	if got, want := effects(), "[RPUSH a 1 2 3 4][lpush b 4][rpop a][lpop a 2]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestALongChainOfWaitersIsServedAtOnce(t *testing.T) {
	const length = 10_000
	e := newTestEngine(t)
	for i := range length {
		waiter(t, e, fmt.Sprintf("BRPOPLPUSH k%d k%d 0", i, i+1))
	}
	newTestClient(t, e).expect(fmt.Sprintf("RPUSH k0 x\nLPOP k%d\nDBSIZE", length), ":1 $1 x :0")
}

// The workers' locks cross, and their waits end by a push and by a timeout at the same moment.
func TestConcurrentMovesLoseNothing(t *testing.T) {
	const lists, elements, workers, moves = 5, 3, 8, 400
	e := newTestEngine(t)
	auditor := newTestClient(t, e)
	for i := range elements {
		auditor.do("RPUSH k0 " + strconv.Itoa(i))
	}
	var running sync.WaitGroup
	for seed := range uint64(workers) {
		c, random := newTestClient(t, e), rand.New(rand.NewPCG(seed, 0))
		running.Go(func() {
			for range moves {
				reply := c.do(fmt.Sprintf("BLMOVE k%d k%d LEFT RIGHT 0.001", random.IntN(lists), random.IntN(lists)))
				if reply == "" {
					<-c.woken
					c.do("")
				}
			}
		})
	}
	running.Wait()
	var found []string
	for i := range lists {
		found = append(found, auditor.ask("LRANGE", "k"+strconv.Itoa(i), "0", "-1").Texts()...)
	}
	slices.Sort(found)
	if strings.Join(found, " ") != "0 1 2" {
		t.Errorf("the lists hold %q", found)
	}
}

func TestAFailingLogGivesAWaiterOneReply(t *testing.T) {
	s := newCopiedServer(t)
	served := waiter(t, s.engine, "BLPOP a 0")
	s.files.SetHook(func(faultfs.Op) error { return errors.New("the disk is full") })
	defer s.files.SetHook(nil)
	if replies := s.do("RPUSH a x\nBLPOP b 0"); strings.Count(replies, "-MISCONF") != 1 {
		t.Errorf("the push and the wait got %q", replies)
	}
	<-served.woken
	testkit.ExpectParts(t, served.do(""), "-MISCONF")
}

// Serving locks the waiter's other shard, whose later time moves the transaction's clock on.
func TestAWaiterIsNotServedFromAKeyThatHasJustExpired(t *testing.T) {
	e := newTestEngine(t)
	keys, other := e.inner().Keyspace(), "other"
	for keys.Key([]byte(other)).Shard() == keys.Key([]byte("a")).Shard() {
		other += "s"
	}
	reader := newTestClient(t, e)
	e.inner().Table().Add(&command{Name: "linger", Arity: 1, Run: func(c *call) error {
		var elsewhere sync.WaitGroup
		elsewhere.Go(func() {
			_ = e.inner().Host().Clock.Advance(time.Second)
			reader.do("GET " + other)
		})
		elsewhere.Wait()
		return c.OK()
	}}, "server")
	c := waiter(t, e, "BLPOP a "+other+" 0")
	newTestClient(t, e).do("MULTI\nRPUSH a x\nPEXPIRE a 5\nLINGER\nEXEC")
	c.expectWaiting()
	reader.do("RPUSH a y")
	c.expectWoken("*2 $1 a $1 y")
}
