package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cellserver/cellserver/celltest"
	"github.com/cellserver/cellserver/client"
	"github.com/cellserver/cellserver/internal/dev/example"
)

func Example() {
	t := new(example.T) // in a test, use its *testing.T
	defer t.End()
	srv := celltest.Run(t)
	srv.Freeze()

	rdb := redis.NewClient(&redis.Options{Addr: srv.Addr()})
	defer rdb.Close()
	limits, err := client.New(rdb, client.Config{
		FailMode:  client.FailOpen,
		Timeout:   5 * time.Second,
		OnFailure: func(err error) { log.Print(err) },
	})
	if err != nil {
		log.Fatal(err)
	}
	for range 3 {
		d, err := limits.Take(context.Background(), "login:ada", client.Rule{Count: 2, Period: time.Minute})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(d.Allowed, d.Binding.Remaining, d.RetryAfter)
	}
	// Output:
	// true 1 0s
	// true 0 0s
	// false 0 30s
}

// A call is checked with an estimate of its cost, and settled with the true one.
func ExampleClient_Check() {
	t := new(example.T)
	defer t.End()
	limits, ctx := connect(t, startServer(t)), context.Background()

	d, err := limits.Check(ctx, "user:17", "free", client.CostOf("tokens", 1200), client.Hold())
	if err != nil || !d.Allowed {
		log.Fatal("refused: ", err)
	}
	defer d.Lease.Release(ctx) //nolint:errcheck // the lease runs out if this fails

	const used = 1834 // by work that runs under d.Lease.Context()
	rules, err := limits.Settle(ctx, d.Receipt, map[string]int64{"tokens": used})
	if err != nil {
		log.Fatal(err)
	}
	for _, rule := range rules {
		fmt.Println(rule.Name, rule.Remaining, "of", rule.Limit)
	}
	// Output:
	// requests 59 of 60
	// tokens 88166 of 90000
	// running 1 of 1
}

// Wait does not sleep for a turn that would come too late.
func ExampleClient_Wait() {
	t := new(example.T)
	defer t.End()
	limits := connect(t, startServer(t))

	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	for range 2 {
		_, err := limits.Wait(ctx, "reports", client.Rule{Count: 1, Period: time.Hour})
		fmt.Println("go ahead:", err == nil, "limited:", errors.Is(err, client.ErrLimited))
	}
	// Output:
	// go ahead: true limited: false
	// go ahead: false limited: true
}

func ExampleLease() {
	t := new(example.T)
	defer t.End()
	limits, ctx := connect(t, startServer(t)), context.Background()

	oneExport := client.Rule{Algorithm: client.Concurrent, Count: 1, Period: time.Minute}
	take := func() client.Decision {
		d, err := limits.Take(ctx, "exports:ada", oneExport)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(d.Allowed)
		return d
	}
	first := take()
	take()
	if err := first.Lease.Release(ctx); err != nil {
		log.Fatal(err)
	}
	defer take().Lease.Release(ctx) //nolint:errcheck // the lease runs out if this fails
	// Output:
	// true
	// false
	// true
}

func ExampleFilter() {
	t := new(example.T)
	defer t.End()
	limits, ctx := connect(t, startServer(t)), context.Background()

	seen := limits.Filter("seen")
	fmt.Println(seen.AddMany(ctx, "ada", "grace", "ada"))
	fmt.Println(seen.Exists(ctx, "alan"))
	// Output:
	// [true true false] <nil>
	// false <nil>
}

func ExampleSeenSet() {
	t := new(example.T)
	defer t.End()
	srv := startServer(t)
	limits, ctx := connect(t, srv), context.Background()

	alerts := limits.SeenSet("alerts", time.Hour, 1e-6)
	fmt.Println(alerts.RecordMany(ctx, "disk full", "link down", "disk full"))
	fmt.Println(alerts.Peek(ctx, "link down"))
	srv.FastForward(2 * time.Hour)
	fmt.Println(alerts.Record(ctx, "link down"))
	// Output:
	// [false false true] <nil>
	// true <nil>
	// false <nil>
}
