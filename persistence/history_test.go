package persistence_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cellserver/cellserver/internal/dev/faultfs"
)

// A promise is the data sets that a recovery may give, oldest first. The last
// is filled in when the transaction in progress ends.
type promise []*dataSet

// find returns the index of the latest that got is, or -1.
func (p promise) find(got dataSet, now int64) int {
	for i, data := range slices.Backward(p) {
		if maps.Equal(got, data.at(now)) {
			return i
		}
	}
	return -1
}

// A crash is a moment at which the server could have died.
type crash struct {
	moment              string
	files               *faultfs.FS // as a kill leaves them
	now                 int64
	afterKill, afterCut promise
}

// A history runs a workload in a synctest bubble, and notes a crash before
// every change to the disk.
type history struct {
	t *testing.T
	workload
	server *server
	policy string
	faulty bool // the disk fails now and then
	logOn  bool

	lock    sync.Mutex // guards the rest against the server's goroutines
	step    string
	now     int64
	states  promise
	written int // the latest of states that must survive a kill
	synced  int // and a power cut
	slow    bool
	// failures says for each of the next operations, from the lowest bit, whether it fails.
	failures uint64
	crashes  []crash
}

func recordHistory(t *testing.T, seed uint64, policy string, faulty bool, steps int) (crashes []crash) {
	synctest.Test(t, func(t *testing.T) {
		h := &history{t: t, workload: newWorkload(seed), policy: policy, faulty: faulty, now: epoch, states: promise{{}}}
		defer func() {
			h.settle()
			h.server.discard()
		}()
		h.boot(faultfs.New(dataDir), h.states)
		for i := range steps {
			h.takeStep(i)
		}
		h.locked(func() { crashes = h.crashes })
	})
	return crashes
}

func (h *history) locked(do func()) {
	h.lock.Lock()
	defer h.lock.Unlock()
	do()
}

func (h *history) beforeOp(op faultfs.Op, files *faultfs.FS) (err error) {
	if op.Kind == faultfs.Read {
		return nil
	}
	var slow bool
	h.locked(func() {
		h.noteCrash(fmt.Sprint("before ", op), files)
		if h.failures&1 != 0 {
			err = syscall.EIO
		}
		h.failures >>= 1
		slow = h.slow
	})
	// Transactions get in between a job's operations. They would wait for those on the log.
	if onLog := strings.Contains(op.Path, ".log") && (op.Kind == faultfs.Write || op.Kind == faultfs.Sync); slow && !onLog {
		time.Sleep(time.Millisecond)
	}
	return err
}

// noteCrash needs the lock.
func (h *history) noteCrash(moment string, files *faultfs.FS) {
	h.crashes = append(h.crashes, crash{h.step + ", " + moment, files.Kill(), h.now, h.states[h.written:], h.states[h.synced:]})
}

// pass lets the background work go on. The clock of the keys stands still.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// settle lets the job in progress end, so that a command can start another.
func (h *history) settle() {
	h.locked(func() { h.slow = false })
	pass(time.Millisecond)
}

// confirm promises that the latest state survives a kill, and maybe a power cut.
func (h *history) confirm(synced bool) {
	h.locked(func() {
		h.written = len(h.states) - 1
		if synced {
			h.synced = h.written
		}
		h.noteCrash("after the reply", h.server.files)
	})
}

func (h *history) takeStep(number int) {
	action := "transaction"
	if h.IntN(3) == 0 {
		action = h.oneOf("SAVE", "BGSAVE", "BGREWRITEAOF", "BGREWRITEAOF", "DEBUG RELOAD", "appendonly",
			"clock", "clock", "second", "SHUTDOWN", "SHUTDOWN NOSAVE", "kill", "power cut")
	}
	h.locked(func() {
		h.step, h.slow = fmt.Sprintf("step %d (%s)", number, action), true
		if h.faulty && h.IntN(6) == 0 {
			h.failures = (1<<(1+h.IntN(3)) - 1) << h.IntN(12)
		}
	})
	switch action {
	case "transaction":
		h.transact()
		pass(time.Duration(h.IntN(4)) * time.Millisecond)
	case "clock":
		d := time.Duration(h.IntN(8000)) * time.Millisecond
		h.locked(func() { h.now += int64(d) })
		if err := h.server.engine.AdvanceClock(d); err != nil {
			h.t.Fatal(err)
		}
	case "second":
		pass(time.Second)
		if h.logOn && h.policy == "everysec" && !h.faulty {
			h.confirm(true)
		}
	case "BGSAVE", "BGREWRITEAOF":
		h.settle()
		h.locked(func() { h.slow = true })
		h.server.do(action)
		synctest.Wait()
	case "appendonly":
		h.logOn = !h.logOn
		h.runJob("CONFIG SET appendonly " + yesOrNo(h.logOn))
	case "SAVE", "DEBUG RELOAD":
		h.runJob(action)
	default:
		h.restart(action)
	}
	if h.faulty && strings.Contains(h.server.do("INFO persistence"), ":err") && h.IntN(2) == 0 {
		pass(1100 * time.Millisecond)
	}
}

func yesOrNo(yes bool) string {
	if yes {
		return "yes"
	}
	return "no"
}

func (h *history) transact() {
	before, after := h.states[len(h.states)-1].at(h.now), new(dataSet)
	h.locked(func() { h.states = append(h.states, after) })
	replies := h.server.do(h.transaction())
	*after = h.server.read()
	refused := strings.Contains(replies, "MISCONF")
	if refused && !h.faulty {
		h.t.Fatalf("%s: %s", h.step, replies)
	}
	// While the disk fails, a write that changes nothing is answered as a read is.
	if h.logOn && !refused && (!h.faulty || !maps.Equal(before, *after)) {
		h.confirm(h.policy == "always")
	}
}

// runJob sends a command whose OK means that everything is on the disk.
func (h *history) runJob(command string) {
	h.settle()
	if reply := h.server.ask(command); !reply.IsError() {
		h.confirm(true)
	} else if !h.faulty {
		h.t.Fatalf("%s: %s", h.step, reply.Text)
	}
}

func (h *history) restart(how string) {
	old := h.server
	if strings.HasPrefix(how, "SHUTDOWN") {
		h.settle()
		if old.do(how) != "" && h.faulty {
			return
		}
		if how == "SHUTDOWN" || h.logOn && !h.faulty {
			h.confirm(true)
		}
	}
	old.files.SetHook(nil)
	files := old.files.Kill()
	h.settle()
	old.discard()
	if how == "power cut" {
		files, h.written = files.PowerCut(h.Uint64N(100)), h.synced
	}
	h.boot(files, h.states[h.written:])
	if how == "power cut" {
		h.confirm(true)
	}
}

// boot starts a server, with the log on or off. The states that it has lost must never come back.
func (h *history) boot(files *faultfs.FS, promised promise) {
	h.logOn, h.failures = h.IntN(5) > 0, 0
	files.SetHook(func(op faultfs.Op) error { return h.beforeOp(op, files) })
	h.server = launch(h.t, files, h.now, "--appendfsync", h.policy, "--appendonly", yesOrNo(h.logOn), "--auto-aof-rewrite-min-size", "6kb",
		"--enable-debug-command", "yes")
	if err := h.server.awaitLoad(); err != nil {
		h.t.Fatalf("%s: %v", h.step, err)
	}
	got := h.server.read()
	found := promised.find(got, h.now)
	if found < 0 {
		h.t.Fatalf("%s: not a promised state; against the oldest:%s", h.step, got.differences(promised[0].at(h.now)))
	}
	h.locked(func() { h.states = slices.Clip(h.states[:h.written+found+1]) })
	h.confirm(h.logOn)
}
