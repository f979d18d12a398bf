package celltest_test

import (
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cellserver/cellserver/celltest"
)

// docs/testing.md shows this test.
func TestOneLoginAMinute(t *testing.T) {
	srv := celltest.Run(t)
	srv.Freeze()
	rdb := redis.NewClient(&redis.Options{Addr: srv.Addr()})
	defer rdb.Close()

	allowed := func() bool { // your own code goes here
		reply, err := rdb.Do(t.Context(), "CL.THROTTLE", "login:ada", 0, 1, 60).Int64Slice()
		if err != nil {
			t.Fatal(err)
		}
		return reply[0] == 0
	}

	if !allowed() {
		t.Error("the first login was refused")
	}
	srv.FastForward(59 * time.Second)
	if allowed() {
		t.Error("a second login passed within the minute")
	}
	srv.FastForward(time.Second)
	if !allowed() {
		t.Error("the limit did not come back")
	}
}
