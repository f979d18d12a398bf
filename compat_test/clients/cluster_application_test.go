package clients_test

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// An application keeps a steady load on a cluster, through one library.
type application struct {
	clusterLibrary
	lanes []*lane
	// newestHeard has, for each of its shard channels, when the newest message to arrive was sent.
	newestHeard []atomic.Int64
	// spendOnce asks a limiter that has one permit.
	spendOnce func(tag int) (granted bool, err error)
}

// plenty is the capacity of the limiters under load. They refill by one in an hour, so what they lack is a count.
const plenty = 100_000

// channels is less than tags because most libraries need a connection for each.
const channels = 4

// keyOf puts any four tags in a row in the four quarters of the slots, so every change of the cluster concerns one.
func keyOf(tag int, owner, purpose string) string {
	return fmt.Sprintf("{user%d}:%s:%s", tag, owner, purpose)
}

func newApplication(t *testing.T, library clusterLibrary, addrs []string) *application {
	client := library.connect(t, addrs)
	a := &application{clusterLibrary: library}
	a.addCounters(client)
	a.addLimiters(client)
	a.addChannels(t, client)
	return a
}

func (a *application) addLane(name string, send func(tag int) ([]int64, error)) {
	a.lanes = append(a.lanes, &lane{name: a.name + " " + name, send: send})
}

func (a *application) addCounters(client clusterClient) {
	pair := func(tag, otherTag int, purpose string) []string {
		return []string{keyOf(tag, a.name, purpose+":first"), keyOf(otherTag, a.name, purpose+":second")}
	}
	a.addLane("INCR", func(tag int) ([]int64, error) {
		count, err := client.increment(keyOf(tag, a.name, "counter"))
		return []int64{count}, err
	})
	a.addLane("pipeline", func(tag int) ([]int64, error) {
		if a.pipelinesToOneNode {
			return client.pipeline(pair(tag, tag, "pipeline"))
		}
		return client.pipeline(pair(tag, (tag+1)%tags, "pipeline"))
	})
	if !a.stallsTransactions {
		a.addLane("transaction", func(tag int) ([]int64, error) { return client.transaction(pair(tag, tag, "transaction")) })
	}
	a.addLane("script", func(tag int) ([]int64, error) { return client.script(pair(tag, tag, "script")) })
}

func (a *application) addLimiters(client clusterClient) {
	a.addLane("CL.TAKE", func(tag int) ([]int64, error) {
		key := keyOf(tag, a.name, "take")
		return permitsSpent(client.limit(key, "CL.TAKE", key, "BUCKET", "1", "3600000", "CAPACITY", strconv.Itoa(plenty)))
	})
	a.addLane("CL.THROTTLE", func(tag int) ([]int64, error) {
		key := keyOf(tag, a.name, "throttle")
		return permitsSpent(client.limit(key, "CL.THROTTLE", key, strconv.Itoa(plenty-1), "1", "3600"))
	})
	a.spendOnce = func(tag int) (bool, error) {
		key := keyOf(tag, a.name, "once")
		reply, err := client.limit(key, "CL.LIMIT", "1", key, "BUCKET", "1", "3600000")
		if err != nil && a.lookupFailure != "" && strings.Contains(err.Error(), a.lookupFailure) {
			reply, err = client.limit(key, "CL.TAKE", key, "BUCKET", "1", "3600000")
		}
		return err == nil && reply[0] == 0, err
	}
}

func permitsSpent(reply []int64, err error) ([]int64, error) {
	if err != nil {
		return nil, err
	}
	capacity, remaining := reply[1], reply[2]
	return []int64{capacity - remaining}, nil
}

func (a *application) addChannels(t *testing.T, client clusterClient) {
	a.newestHeard = make([]atomic.Int64, channels)
	for tag := range channels {
		check(t, client.subscribe(keyOf(tag, a.name, "channel"), func(text string) {
			sent, _ := strconv.ParseInt(text, 10, 64) // any other text counts as not heard
			a.newestHeard[tag].Store(sent)
		}))
	}
	a.addLane("SPUBLISH", func(tag int) ([]int64, error) {
		now := strconv.FormatInt(time.Now().UnixNano(), 10)
		return nil, client.publish(keyOf(tag%channels, a.name, "channel"), now)
	})
}

// startLoad runs the lanes until the test ends.
func (a *application) startLoad(t *testing.T) {
	var lanes sync.WaitGroup
	for _, l := range a.lanes {
		lanes.Go(func() { l.run(t.Context()) })
	}
	t.Cleanup(lanes.Wait)
}

// awaitService returns once, from now on, every lane has gone round its tags without a failure and every channel has had a message.
func awaitService(t *testing.T, applications ...*application) {
	t.Helper()
	since := time.Now()
	for _, a := range applications {
		for _, l := range a.lanes {
			l.restartStreak()
		}
	}
	for _, a := range applications {
		testkit.Eventually(t, func() error { return a.checkService(since) })
	}
}

func (a *application) checkService(since time.Time) error {
	for _, l := range a.lanes {
		if err := l.checkStreak(); err != nil {
			return err
		}
	}
	for tag := range a.newestHeard {
		if a.newestHeard[tag].Load() < since.UnixNano() {
			return fmt.Errorf("%s hears nothing on %s", a.name, keyOf(tag, a.name, "channel"))
		}
	}
	return nil
}

func (a *application) takeExperience() (seen experience) {
	for _, l := range a.lanes {
		seen.add(l.takeExperience())
	}
	return seen
}

func (a *application) isOwnFailure(failure string) bool {
	return a.ownFailure != "" && strings.Contains(failure, a.ownFailure)
}

func (a *application) expectSinglePermits(t *testing.T, when string, want bool) {
	t.Helper()
	for tag := range tags {
		granted, err := a.spendOnce(tag)
		if err != nil || granted != want {
			t.Errorf("%s, %s, tag %d: granted is %t, want %t; error: %v", when, a.name, tag, granted, want, err)
		}
	}
}
