package clients_test

import (
	"testing"

	"github.com/gomodule/redigo/redis"
)

func TestRedigoThrottles(t *testing.T) {
	rule := []any{limit - 1, limit, window.Seconds()}
	script := redis.NewScript(1, `return redis.call('CL.THROTTLE', KEYS[1], tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3]))`)
	for name, throttle := range map[string]func(redis.Conn, ...any) (any, error){
		"directly":      func(conn redis.Conn, args ...any) (any, error) { return conn.Do("CL.THROTTLE", args...) },
		"from a script": script.Do,
	} {
		t.Run(name, func(t *testing.T) {
			srv := runFrozen(t)
			pool := newRedigo(t, srv)
			attempt(func(key string) (bool, error) {
				conn := pool.Get()
				defer conn.Close()
				reply, err := redis.Ints(throttle(conn, append([]any{key}, rule...)...))
				return err == nil && reply[0] == 0, err
			}).expectSteadyRefill(t, srv)
		})
	}
}

func TestRedigoCountsInATransaction(t *testing.T) {
	srv := runFrozen(t)
	pool := newRedigo(t, srv)
	attempt(func(key string) (bool, error) {
		conn := pool.Get()
		defer conn.Close()
		// Do reports the errors of these too.
		_ = conn.Send("MULTI")
		_ = conn.Send("INCR", key)
		_ = conn.Send("PEXPIRE", key, window.Milliseconds(), "NX")
		replies, err := redis.Ints(conn.Do("EXEC"))
		return err == nil && replies[0] <= limit, err
	}).expectFixedWindow(t, srv, limit)
}

func TestRedigoSubscribes(t *testing.T) {
	pool := newRedigo(t, runFrozen(t))
	subscriber, publisher := redis.PubSubConn{Conn: pool.Get()}, pool.Get()
	defer publisher.Close()
	check(t, subscriber.PSubscribe("limits.*"))
	if got, want := subscriber.Receive(), (redis.Subscription{Kind: "psubscribe", Channel: "limits.*", Count: 1}); got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
	publish := func(wantReceivers int) {
		t.Helper()
		if n, err := redis.Int(publisher.Do("PUBLISH", "limits.api", "raised")); err != nil || n != wantReceivers {
			t.Fatalf("PUBLISH reached %d, want %d: %v", n, wantReceivers, err)
		}
	}
	publish(1)
	if got, _ := subscriber.Receive().(redis.Message); got.Channel != "limits.api" || string(got.Data) != "raised" {
		t.Fatalf("got %+v", got)
	}
	// The pool unsubscribes a connection before it takes it back.
	check(t, subscriber.Close())
	publish(0)
}
