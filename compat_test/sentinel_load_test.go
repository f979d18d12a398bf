package compat_test

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// loadPace is the least time between two requests of one worker, which leaves CPU for other tests.
	loadPace = 2 * time.Millisecond
	// allowance is what each of the limiterRequests admits. None refills within an hour.
	allowance = 10
)

// limiterRequests have # for the number of a user.
func limiterRequests() []string {
	return []string{
		"CL.THROTTLE throttle:# 9 1 86400",
		"CL.LIMIT 1 bucket:# BUCKET 10 86400000",
		"CL.LIMIT 2 requests:# tokens:# SLIDING 10 86400000 BUCKET 500 86400000 COST 7",
	}
}

// A failoverLoad spends limiters and makes numbered writes, and remembers what it was told.
type failoverLoad struct {
	client *redis.Client
	stop   func()

	lock      sync.Mutex
	admitted  map[string]int // by request
	refusals  []refusal
	examined  int      // how many of the refusals came before the last confirmed write
	spent     []string // requests that a primary refused before it confirmed a write
	confirmed []string
	failed    bool
	// The first decision and the first confirmed write that were asked for after the failure.
	decidedAt, confirmedAt time.Time
}

type refusal struct {
	request      string
	afterFailure bool
}

func startLoad(ctx context.Context, client *redis.Client) *failoverLoad {
	ctx, cancel := context.WithCancel(ctx)
	var workers sync.WaitGroup
	l := &failoverLoad{client: client, admitted: map[string]int{}, stop: func() { cancel(); workers.Wait() }}
	repeat := func(step func(number string) (next bool)) {
		workers.Go(func() {
			for number := 0; ctx.Err() == nil; time.Sleep(loadPace) {
				if step(strconv.Itoa(number)) {
					number++
				}
			}
		})
	}
	for _, request := range limiterRequests() {
		repeat(func(user string) bool { return l.spend(ctx, strings.ReplaceAll(request, "#", user)) })
	}
	repeat(func(number string) bool { l.write(ctx, number); return true })
	return l
}

func (l *failoverLoad) position() (refusals int, failed bool) {
	l.lock.Lock()
	defer l.lock.Unlock()
	return len(l.refusals), l.failed
}

func (l *failoverLoad) noteFailure() {
	l.lock.Lock()
	defer l.lock.Unlock()
	l.failed = true
}

func commandArgs(line string) (args []any) {
	for word := range strings.FieldsSeq(line) {
		args = append(args, word)
	}
	return args
}

func (l *failoverLoad) spend(ctx context.Context, request string) (refused bool) {
	_, failed := l.position()
	reply, err := l.client.Do(ctx, commandArgs(request)...).Int64Slice()
	if err != nil {
		return false
	}
	l.lock.Lock()
	defer l.lock.Unlock()
	if failed && l.decidedAt.IsZero() {
		l.decidedAt = time.Now()
	}
	refused = reply[0] == 1
	if refused {
		l.refusals = append(l.refusals, refusal{request, failed})
	} else {
		l.admitted[request]++
	}
	return refused
}

// write waits for every replica that is left, since Sentinel may promote any of them.
func (l *failoverLoad) write(ctx context.Context, number string) {
	refusals, failed := l.position()
	replicas := 2
	if failed {
		replicas = 1
	}
	pipe := l.client.Pipeline() // one connection
	pipe.SAdd(ctx, "numbers", number)
	pipe.BFAdd(ctx, "filter", number)
	wait := pipe.Do(ctx, "WAIT", replicas, 250)
	_, err := pipe.Exec(ctx)
	if reached, _ := wait.Int(); err != nil || reached < replicas {
		return
	}
	l.lock.Lock()
	defer l.lock.Unlock()
	if failed && l.confirmedAt.IsZero() {
		l.confirmedAt = time.Now()
	}
	for _, r := range l.refusals[l.examined:refusals] {
		if r.afterFailure == failed { // the new primary cannot vouch for the last decisions of the old one
			l.spent = append(l.spent, r.request)
		}
	}
	l.confirmed, l.examined = append(l.confirmed, number), refusals
}

// progresses returns a test of whether, since the call, many writes were confirmed and many limiters spent.
func (l *failoverLoad) progresses() func() bool {
	l.lock.Lock()
	defer l.lock.Unlock()
	spent, confirmed := len(l.spent), len(l.confirmed)
	return func() bool {
		l.lock.Lock()
		defer l.lock.Unlock()
		return len(l.spent) >= spent+30 && len(l.confirmed) >= confirmed+50
	}
}

func (l *failoverLoad) checkWrites(primary running) {
	for _, lookup := range [][]string{{"SMISMEMBER", "numbers"}, {"BF.MEXISTS", "filter"}} {
		for i, found := range primary.Must(slices.Concat(lookup, l.confirmed)...).Items {
			if found.Int != 1 {
				primary.t.Errorf("%s has lost the confirmed write %s", lookup[1], l.confirmed[i])
			}
		}
	}
}

// checkLimiters spends what is left of every limiter, so that each charge that was lost shows as an excess.
func (l *failoverLoad) checkLimiters(primary running) (admitted, excess int) {
	for request, count := range l.admitted {
		left := 0
		for left <= allowance && primary.Must(strings.Fields(request)...).Items[0].Int == 0 {
			left++
		}
		if left > 0 && slices.Contains(l.spent, request) {
			primary.t.Errorf("%s was spent, and admits %d more", request, left)
		}
		admitted += count + left
		excess += max(count+left-allowance, 0)
	}
	return admitted, excess
}
