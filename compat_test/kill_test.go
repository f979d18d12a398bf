package compat_test

import (
	"fmt"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

const (
	// ballastKeys make a snapshot last long enough to be interrupted.
	ballastKeys = 20000
	writers     = 4
	// limiterPeriod, in seconds, is what each allowed request adds to a limiter's state.
	limiterPeriod = 1000
)

// A writer takes numbered steps, each of which changes keys in several shards as one unit.
type writer struct {
	name   string
	script bool
	// firstState is the limiter's before the first step.
	firstState int64
	// acknowledged steps must survive, and the one after them may.
	acknowledged int64
}

func (w *writer) key(kind string) string { return kind + ":" + w.name }

func (w *writer) throttle() []string {
	return []string{"CL.THROTTLE", w.key("limit"), "1000000", "1", strconv.Itoa(limiterPeriod)}
}

// step returns the requests of step n: the unit, and then a write on its own.
func (w *writer) step(n int64) [][]string {
	item := strconv.FormatInt(n, 10)
	unit := [][]string{{"INCR", w.key("count")}, w.throttle(), {"RPUSH", w.key("list"), item}, {"BF.ADD", w.key("filter"), item}, {"INCR", "total"}}
	alone := []string{"SET", w.key("last"), item}
	if !w.script {
		return append(append([][]string{{"MULTI"}}, unit...), []string{"EXEC"}, alone)
	}
	eval := []string{"EVAL", "", "0"}
	for _, command := range unit {
		eval[1] += fmt.Sprintf("redis.call(unpack(ARGV, %d, %d)) ", len(eval)-2, len(eval)-3+len(command))
		eval = append(eval, command...)
	}
	return [][]string{eval, alone}
}

// run takes steps until the connection ends, and offers each to progress.
func (w *writer) run(t *testing.T, conn testkit.Conn, progress chan<- struct{}) {
	for {
		var requests []byte
		commands := w.step(w.acknowledged + 1)
		for _, command := range commands {
			requests = testkit.AppendCommand(requests, command...)
		}
		if conn.SendRaw(requests) != nil {
			return
		}
		for _, command := range commands {
			reply, err := conn.Receive()
			if err != nil {
				return
			}
			if reply.IsError() {
				t.Errorf("%q: %s", command, reply.Text)
				return
			}
		}
		w.acknowledged++
		select {
		case progress <- struct{}{}:
		default:
		}
	}
}

// number reads a counter or a limiter's state. A missing key is 0.
func (r running) number(key string) int64 {
	r.t.Helper()
	n, _ := strconv.ParseInt(r.Must("GET", key).Text, 10, 64)
	return n
}

// wholeSteps checks that the server holds only whole steps, and returns how many of each writer.
func (r running) wholeSteps(team []*writer) (steps []int64) {
	r.t.Helper()
	var total int64
	for _, w := range team {
		count := r.number(w.key("count"))
		state, length := r.number(w.key("limit")), r.Must("LLEN", w.key("list")).Int
		filtered := count == 0 || r.Must("BF.EXISTS", w.key("filter"), strconv.FormatInt(count, 10)).Int == 1
		if want := w.firstState + count*limiterPeriod*int64(time.Second); state != want || length != count || !filtered {
			r.t.Fatalf("%s took %d steps: the list has %d, the limiter is %d for %d, the filter has the last: %t", w.name, count, length, state, want, filtered)
		}
		total, steps = total+count, append(steps, count)
	}
	if got := r.number("total"); got != total {
		r.t.Fatalf("the total is %d, but the writers took %d steps", got, total)
	}
	if got := r.Must("EVAL", "return #redis.call('keys', 'ballast:*')", "0").Int; got != ballastKeys {
		r.t.Fatalf("%d of %d untouched keys are left", got, ballastKeys)
	}
	return steps
}

// killUnderLoad lets the job finish once, and kills the server soon after starting it again.
func (r running) killUnderLoad(g *generator, team []*writer, job string) {
	r.t.Helper()
	var working sync.WaitGroup
	defer working.Wait()
	defer r.Kill()
	progress := make(chan struct{})
	for _, w := range team {
		conn := testkit.Connect(r.t, r.Addr)
		working.Go(func() { w.run(r.t, conn, progress) })
	}
	awaitSteps := func(count int) {
		for range count {
			select {
			case <-progress:
			case <-time.After(testkit.DefaultTimeout):
				r.t.Fatalf("the writers are stuck\n%s", r.Output())
			}
		}
	}
	awaitSteps(20)
	r.awaitBackgroundWork()
	r.Must(job)
	r.awaitBackgroundWork()
	awaitSteps(20)
	r.Must(job)
	awaitSteps(g.IntN(8))
}

func (p program) survivesKills(t *testing.T) {
	for _, policy := range []string{"always", "everysec", "no"} {
		parallel(t, policy, func(t *testing.T) {
			forFewSeeds(t, func(t *testing.T, g *generator) { p.newFolder(t).survivesKills(g, policy) })
		})
	}
}

func (f folder) survivesKills(g *generator, policy string) {
	flags := "--appendonly yes --appendfsync " + policy
	server := f.start(flags)
	ballast := []string{"MSET"}
	for i := range ballastKeys {
		ballast = append(ballast, "ballast:"+strconv.Itoa(i), "a value that no writer touches")
	}
	server.Must(ballast...)
	var team []*writer
	for i := range writers {
		w := &writer{name: "writer" + strconv.Itoa(i), script: i == 0}
		server.Must(w.throttle()...)
		w.firstState = server.number(w.key("limit"))
		team = append(team, w)
	}

	for _, job := range []string{"PING", "BGSAVE", "BGREWRITEAOF", "BGREWRITEAOF"} {
		server.killUnderLoad(g, team, job)
		server = f.start(flags)
		for i, steps := range server.wholeSteps(team) {
			w := team[i]
			if last := server.number(w.key("last")); last < w.acknowledged || last > steps || steps > w.acknowledged+1 {
				f.t.Fatalf("after %s, %s has %d units and last wrote %d; %d steps were acknowledged", job, w.name, steps, last, w.acknowledged)
			}
			w.acknowledged = steps
			server.Must("SET", w.key("last"), strconv.FormatInt(steps, 10))
		}
	}
	server.stop()
	f.check(true)
	// The snapshot was taken under load, and must be of one moment.
	f.snapshotAlone().start("").wholeSteps(team)
}
