package cluster_test

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cellserver/cellserver/client"
	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// Nothing that these rules count comes back during a test.
const goClientPolicies = `policies:
  plan:
    rules:
      requests: SLIDING 1000000 365d
      running: CONCURRENT 1000 1h
`

var millionAYear = client.Rule{Algorithm: client.Sliding, Count: 1_000_000, Period: 365 * 24 * time.Hour}

// servesTheGoClient leaves go-redis's retries and timeouts at their defaults.
func (p program) servesTheGoClient(t *testing.T) {
	policies := filepath.Join(t.TempDir(), "policies.yaml")
	check(t, os.WriteFile(policies, []byte(goClientPolicies), 0o600))
	c := p.run(t, 3, 1, "--policy-file", policies)
	rdb := redis.NewClusterClient(&redis.ClusterOptions{Addrs: c.Addrs()})
	defer rdb.Close()
	limits, err := client.New(rdb, client.Config{FailMode: client.FailClosed, Timeout: time.Second})
	check(t, err)

	subjects := make([]subject, 16)
	var stopped atomic.Bool
	var callers sync.WaitGroup
	stop := func() {
		stopped.Store(true)
		callers.Wait()
	}
	defer stop()
	for i := range subjects {
		s := &subjects[i]
		s.key = fmt.Sprintf("{%d}", i)
		callers.Go(func() {
			for ; !stopped.Load(); time.Sleep(10 * time.Millisecond) {
				s.call(t, limits)
			}
		})
	}
	awaitAnswers(t, subjects)
	c.Resize(2)
	awaitAnswers(t, subjects)
	stop()
	for i := range subjects {
		subjects[i].expectChargedOnce(t, limits)
	}

	// Nobody redirects the client from a dead primary.
	for _, listing := range c.Status() {
		if listing.Role != "primary" {
			var shard int
			_, err := fmt.Sscan(listing.Shard, &shard)
			check(t, err)
			primary, _ := c.Shard(shard, 1)
			primary.Kill()
		}
	}
	for i := range subjects {
		testkit.Eventually(t, func() error {
			d, err := limits.Check(t.Context(), subjects[i].key, "plan", client.Hold())
			check(t, err)
			return d.Failure
		})
	}
}

// A subject counts what its one caller was told.
type subject struct {
	key              string
	answered, failed atomic.Int64 // rounds of calls
}

// call charges 1 to each of two keys, and 2 to a policy's.
func (s *subject) call(t *testing.T, limits *client.Client) {
	limited, limitErr := limits.Limit(t.Context(), []client.Limiter{{Key: s.key + "a", Rule: millionAYear}, {Key: s.key + "b", Rule: millionAYear}})
	checked, checkErr := limits.Check(t.Context(), s.key, "plan", client.Hold())
	if limitErr != nil || checkErr != nil {
		t.Errorf("%s: %v; %v", s.key, limitErr, checkErr)
	}
	_, settleErr := limits.Settle(t.Context(), checked.Receipt, map[string]int64{"requests": 2})
	if limited.Allowed && settleErr == nil {
		s.answered.Add(1)
	} else {
		s.failed.Add(1)
	}
}

func (s *subject) expectChargedOnce(t *testing.T, limits *client.Client) {
	for key, cost := range map[string]int64{s.key + "a": 1, s.key + "b": 1, s.key: 2} {
		info, err := limits.Info(t.Context(), key)
		check(t, err)
		least := cost * s.answered.Load()
		most := least + cost*s.failed.Load()
		if spent := info.Rules[0].Spent; spent < least || spent > most {
			t.Errorf("%s has spent %d, and not %d to %d", key, spent, least, most)
		}
	}
}

func awaitAnswers(t *testing.T, subjects []subject) {
	t.Helper()
	for i := range subjects {
		s := &subjects[i]
		before := s.answered.Load()
		testkit.Eventually(t, func() error {
			if s.answered.Load() == before {
				return fmt.Errorf("%s gets no answer", s.key)
			}
			return nil
		})
	}
}
