package clients_test

import (
	"context"
	"fmt"
	"sync"
	"time"
)

const (
	// tags is how many hash tags, and so slots, a lane goes round.
	tags        = 8
	requestPace = 30 * time.Millisecond
	// mostRequests ends a lane after two minutes or more, should nothing else.
	mostRequests = 4000
)

// A lane sends one kind of request, one at a time, and judges each reply. No other lane has its keys.
type lane struct {
	name string
	// send adds 1 to each count that belongs to the tag, and returns them.
	send func(tag int) (counts []int64, err error)

	mu      sync.Mutex // guards the rest
	tallies [tags]tally
	// streak counts the requests that have succeeded since the last failure or restartStreak.
	streak int
	seen   experience
}

// A tally is what is known of a tag's counts.
type tally struct {
	acknowledged map[int]int64 // by position in the reply
	at           time.Time
	// doubtful requests have failed since, and may have counted or not.
	doubtful int64
}

// An experience is what an application has seen over some time.
type experience struct {
	requests                int
	failures, lost, doubled []string
	// longestGap is the most time between two successes on a tag. It is at least a round of the tags.
	longestGap time.Duration
}

func (e *experience) add(other experience) {
	e.requests += other.requests
	e.failures = append(e.failures, other.failures...)
	e.lost = append(e.lost, other.lost...)
	e.doubled = append(e.doubled, other.doubled...)
	e.longestGap = max(e.longestGap, other.longestGap)
}

func (l *lane) run(ctx context.Context) {
	for i := 0; i < mostRequests && ctx.Err() == nil; i++ {
		counts, err := l.send(i % tags)
		l.record(i%tags, counts, err)
		time.Sleep(requestPace)
	}
}

func (l *lane) record(tag int, counts []int64, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.seen.requests++
	if err != nil {
		l.seen.failures = append(l.seen.failures, fmt.Sprintf("%s: %v", l.name, err))
		l.tallies[tag].doubtful++
		l.streak = 0
		return
	}
	l.judge(tag, counts)
	l.streak++
}

func (l *lane) judge(tag int, counts []int64) {
	before := l.tallies[tag]
	after := tally{acknowledged: map[int]int64{}, at: time.Now()}
	if !before.at.IsZero() {
		l.seen.longestGap = max(l.seen.longestGap, after.at.Sub(before.at))
	}
	for i, count := range counts {
		previous := before.acknowledged[i]
		step := fmt.Sprintf("%s: %d after %d", l.name, count, previous)
		switch {
		case count <= previous:
			l.seen.lost = append(l.seen.lost, step)
		case count > previous+before.doubtful+1:
			l.seen.doubled = append(l.seen.doubled, step)
		}
		after.acknowledged[i] = count
	}
	l.tallies[tag] = after
}

func (l *lane) restartStreak() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.streak = 0
}

// checkStreak wants a success on every tag, not counting the request that was under way at restartStreak.
func (l *lane) checkStreak() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.streak > tags {
		return nil
	}
	return fmt.Errorf("%s has not recovered; its last failure: %q", l.name, l.seen.failures[max(len(l.seen.failures)-1, 0):])
}

// takeExperience returns what has been seen since it was last called.
func (l *lane) takeExperience() experience {
	l.mu.Lock()
	defer l.mu.Unlock()
	seen := l.seen
	l.seen = experience{}
	return seen
}
