package ownership_test

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"time"
)

const (
	ms    = time.Millisecond
	never = 1000 * time.Hour
)

// A scheduler runs one event at a time, in virtual time. Nothing but its seed decides their order.
type scheduler struct {
	*rand.Rand
	now    time.Duration
	queue  []event // a heap
	serial uint64
	// stalls is the chance that a goroutine which could run is kept waiting for long.
	stalls float64
}

type event struct {
	at     time.Duration
	serial uint64
	owner  *actor // nil for what happens outside any process
	do     func()
}

func (e *event) precedes(other *event) bool {
	return e.at < other.at || e.at == other.at && e.serial < other.serial
}

func (s *scheduler) chance(p float64) bool { return p > 0 && s.Float64() < p }

func (s *scheduler) between(least, most time.Duration) time.Duration {
	return least + time.Duration(s.Int64N(int64(most-least)+1))
}

func pick[T any](s *scheduler, items ...T) T { return items[s.IntN(len(items))] }

func (s *scheduler) after(delay time.Duration, do func()) { s.schedule(delay, nil, do) }

func (s *scheduler) schedule(delay time.Duration, owner *actor, do func()) {
	s.serial++
	q := append(s.queue, event{s.now + max(delay, 0), s.serial, owner, do})
	for i := len(q) - 1; i > 0 && q[i].precedes(&q[(i-1)/2]); i = (i - 1) / 2 {
		q[i], q[(i-1)/2] = q[(i-1)/2], q[i]
	}
	s.queue = q
}

func (s *scheduler) takeFirst() event {
	first, last := s.queue[0], len(s.queue)-1
	s.queue[0] = s.queue[last]
	q := s.queue[:last]
	for i, child := 0, 1; child < last; i, child = child, 2*child+1 {
		if child+1 < last && q[child+1].precedes(&q[child]) {
			child++
		}
		if q[i].precedes(&q[child]) {
			break
		}
		q[i], q[child] = q[child], q[i]
	}
	s.queue = q
	return first
}

// runNext returns whose event it was.
func (s *scheduler) runNext() *actor {
	e := s.takeFirst()
	s.now = e.at
	switch a := e.owner; {
	case a == nil:
		e.do()
	case a.dead:
	case a.paused:
		a.backlog = append(a.backlog, e.do)
	default:
		e.do()
		a.wakeSatisfied()
	}
	return e.owner
}

// An actor is an operating system's process: goroutines that are paused and killed together.
type actor struct {
	*scheduler
	dead, paused bool
	backlog      []func() // what has fallen due during the pause
	tasks        []*task
	running      *task
}

// A task is a goroutine.
type task struct {
	resume func() (struct{}, bool)
	stop   func()
	yield  func(struct{}) bool
	// awaits is nil unless the task may be woken early.
	awaits func() bool
	// turn tells the present wait from earlier ones, whose timers still fire.
	turn int
}

// killed unwinds the stack of a task.
type killed struct{}

func (a *actor) later(delay time.Duration, do func()) { a.schedule(delay, a, do) }

func (a *actor) spawn(body func()) {
	t := new(task)
	t.resume, t.stop = iter.Pull(func(yield func(struct{}) bool) {
		defer func() {
			switch cause := recover().(type) {
			case nil, killed:
			case violation:
				panic(cause)
			default:
				panic(violation(fmt.Sprintf("panic: %v\n%s", cause, debug.Stack())))
			}
		}()
		t.yield = yield
		body()
	})
	a.tasks = append(a.tasks, t)
	a.wake(t, a.hesitation())
}

func (a *actor) hesitation() time.Duration {
	if a.chance(a.stalls) {
		return a.between(0, 3*time.Second)
	}
	return a.between(0, ms/5)
}

func (a *actor) wake(t *task, delay time.Duration) {
	turn := t.turn
	a.later(delay, func() {
		if t.turn != turn {
			return
		}
		t.turn, t.awaits, a.running = turn+1, nil, t
		if _, alive := t.resume(); !alive {
			a.tasks = slices.DeleteFunc(a.tasks, func(other *task) bool { return other == t })
		}
	})
}

func (a *actor) wakeSatisfied() {
	for _, t := range a.tasks {
		if t.awaits != nil && t.awaits() {
			t.awaits = nil
			a.wake(t, a.hesitation())
		}
	}
}

// await suspends the running task until the time is up, or an event of its actor satisfies the condition.
func (a *actor) await(limit time.Duration, condition func() bool) {
	t := a.running
	t.awaits = condition
	a.wake(t, limit+a.hesitation())
	if resumed := t.yield(struct{}{}); !resumed {
		panic(killed{})
	}
}

func (a *actor) sleep(length time.Duration) { a.await(length, nil) }

func (a *actor) endTasks() {
	for _, t := range a.tasks {
		t.turn, t.awaits = -1, nil
		t.stop()
	}
	a.tasks = nil
}

func (a *actor) kill() {
	a.dead = true
	a.endTasks()
}

func (a *actor) unpause() {
	a.paused = false
	for _, do := range a.backlog {
		a.later(a.between(0, ms), do)
	}
	a.backlog = nil
}
