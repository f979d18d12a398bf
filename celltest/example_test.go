package celltest_test

import (
	"context"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cellserver/cellserver/celltest"
	"github.com/cellserver/cellserver/internal/dev/example"
)

// A limit of one login a minute is tested without waiting for a minute.
func Example() {
	t := new(example.T) // in a test, use its *testing.T
	defer t.End()

	srv := celltest.Run(t)
	srv.Freeze()
	client := redis.NewClient(&redis.Options{Addr: srv.Addr()})
	defer client.Close()

	login := func() {
		reply, err := client.Do(context.Background(), "CL.THROTTLE", "login:ada", 0, 1, 60).Int64Slice()
		if err != nil {
			t.Fatalf("CL.THROTTLE: %v", err)
		}
		fmt.Println("limited:", reply[0], "retry after:", reply[3])
	}
	login()
	srv.FastForward(45 * time.Second)
	login()
	srv.FastForward(15 * time.Second)
	login()
	// Output:
	// limited: 0 retry after: -1
	// limited: 1 retry after: 15
	// limited: 0 retry after: -1
}
