package client_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/tidwall/redcon"

	"github.com/cellserver/cellserver/client"
)

var kindsOfClient = map[string]func(redis.UniversalOptions) redis.UniversalClient{
	"single":  func(o redis.UniversalOptions) redis.UniversalClient { return redis.NewClient(o.Simple()) },
	"cluster": func(o redis.UniversalOptions) redis.UniversalClient { return redis.NewClusterClient(o.Cluster()) },
	"sentinel": func(o redis.UniversalOptions) redis.UniversalClient {
		o.MasterName = "limits"
		return redis.NewFailoverClient(o.Failover())
	},
	"ring": func(o redis.UniversalOptions) redis.UniversalClient {
		return redis.NewRing(&redis.RingOptions{
			Addrs: map[string]string{"only": o.Addrs[0]}, Dialer: o.Dialer, ReadTimeout: o.ReadTimeout, MaxRetries: o.MaxRetries,
			ContextTimeoutEnabled: o.ContextTimeoutEnabled, PoolSize: o.PoolSize, PoolTimeout: o.PoolTimeout,
		})
	},
}

// startMock answers the commands that reply has an answer to.
func startMock(t *testing.T, reply func(command string) string) (addr string) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	go func() {
		_ = redcon.Serve(listener, func(conn redcon.Conn, cmd redcon.Command) {
			if answer := reply(strings.ToUpper(string(bytes.Join(cmd.Args, []byte(" "))))); answer != "" {
				conn.WriteRaw([]byte(answer + "\r\n"))
			} else {
				conn.WriteError("ERR unknown command")
			}
		}, nil, nil)
	}()
	return listener.Addr().String()
}

func startSentinelOf(t *testing.T, primary string) (addr string) {
	host, port, _ := net.SplitHostPort(primary)
	return startMock(t, func(command string) string {
		return map[string]string{
			"SENTINEL GET-MASTER-ADDR-BY-NAME LIMITS": fmt.Sprintf("*2\r\n+%s\r\n+%s", host, port),
			"SENTINEL SENTINELS LIMITS":               "*0",
		}[command]
	})
}

// A lossyConn breaks once the server has answered a command of its own, while there are losses left.
type lossyConn struct {
	net.Conn
	losses *atomic.Int32
	doomed bool
}

func (c *lossyConn) Write(data []byte) (int, error) {
	c.doomed = bytes.Contains(data, []byte("CL.")) && c.losses.Add(-1) >= 0
	return c.Conn.Write(data)
}

func (c *lossyConn) Read(data []byte) (int, error) {
	n, err := c.Conn.Read(data)
	if c.doomed {
		c.Close()
		return 0, io.EOF
	}
	return n, err
}

func TestALostReplyIsChargedOnce(t *testing.T) {
	for kind, open := range kindsOfClient {
		t.Run(kind, func(t *testing.T) {
			addr := startServer(t, "--cluster-single", "yes").Addr()
			if kind == "sentinel" {
				addr = startSentinelOf(t, addr)
			}
			var losses atomic.Int32
			rdb := open(redis.UniversalOptions{Addrs: []string{addr}, Dialer: func(_ context.Context, network, addr string) (net.Conn, error) {
				conn, err := net.Dial(network, addr)
				return &lossyConn{Conn: conn, losses: &losses}, err
			}})
			c, ctx := newClient(t, rdb, patient), t.Context()

			losses.Store(1)
			failsWith(t, must(c.Take(ctx, "ours", tenAMinute)).Failure, "EOF")
			equal(t, must(c.Info(ctx, "ours")).Rules[0].Spent, 1)

			losses.Store(1)
			events := c.SeenSet("events", time.Minute, 1e-9)
			failsWith(t, errorOf(events.Record(ctx, "a")), "EOF") // a retry would have answered "seen"
			equal(t, must(events.Peek(ctx, "a")), true)

			// go-redis by itself charges twice, so the loss is one that it would retry.
			losses.Store(1)
			succeeds(t, rdb.Do(ctx, "CL.TAKE", "alone", "BUCKET", 10, 60000).Err())
			equal(t, must(c.Info(ctx, "alone")).Rules[0].Spent, 2)
			if kind == "ring" {
				return // its pipelines are never retried
			}
			losses.Store(1)
			pipeline := rdb.Pipeline()
			pipeline.Do(ctx, "CL.TAKE", "plain", "BUCKET", 10, 60000)
			must(pipeline.Exec(ctx))
			equal(t, must(c.Info(ctx, "plain")).Rules[0].Spent, 2)
		})
	}
}

func clusterOf(addrs ...string) *redis.ClusterClient {
	const slots = 16384
	return redis.NewClusterClient(&redis.ClusterOptions{ClusterSlots: func(context.Context) (ranges []redis.ClusterSlot, _ error) {
		for i, addr := range addrs {
			share := slots / len(addrs)
			ranges = append(ranges, redis.ClusterSlot{Start: i * share, End: (i+1)*share - 1, Nodes: []redis.ClusterNode{{Addr: addr}}})
		}
		return ranges, nil
	}})
}

func TestRedirectionsAreFollowed(t *testing.T) {
	for _, redirection := range []string{"MOVED", "ASK"} {
		owner := startServer(t, "--cluster-single", "yes")
		former := startMock(t, func(command string) string {
			if strings.HasPrefix(command, "CL.") {
				return "-" + redirection + " 1 " + owner.Addr()
			}
			return ""
		})
		d := must(newClient(t, clusterOf(former), patient).Check(t.Context(), "ada", "free", client.Hold()))
		succeeds(t, d.Failure)
		equal(t, d.Rules[0].Remaining, 59)
		succeeds(t, d.Lease.Release(t.Context()))
		equal(t, must(connect(t, owner).Renew(t.Context(), "ada", d.Lease.ID())), 0)

		single := newClient(t, redis.NewClient(&redis.Options{Addr: former}), patient)
		failsWith(t, errorOf(single.Take(t.Context(), "k", tenAMinute)), redirection)
	}
}

func TestAStalledNodeDoesNotHoldUpTheOthers(t *testing.T) {
	heard, resume := make(chan struct{}), make(chan struct{})
	defer close(resume)
	stalled := startMock(t, func(command string) string {
		if strings.HasPrefix(command, "CL.") {
			close(heard)
			<-resume
		}
		return ""
	})
	const onTheHealthy, onTheStalled = "b", "a"
	rdb := clusterOf(startServer(t).Addr(), stalled)
	// If the two shared a queue, the stalled call would end first, by the read timeout of go-redis.
	c := newClient(t, rdb, client.Config{FailMode: client.FailOpen, Timeout: 100 * patient.Timeout})
	must(c.Take(t.Context(), onTheHealthy, tenAMinute))
	var stalledHasEnded atomic.Bool
	go func() {
		_, _ = c.Take(t.Context(), onTheStalled, tenAMinute)
		stalledHasEnded.Store(true)
	}()
	<-heard
	equal(t, must(c.Take(t.Context(), onTheHealthy, tenAMinute)).Binding.Remaining, 8)
	equal(t, stalledHasEnded.Load(), false)
}

func TestKeysOnDifferentServersAreRefused(t *testing.T) {
	ring := redis.NewRing(&redis.RingOptions{Addrs: map[string]string{"1": startServer(t).Addr(), "2": startServer(t).Addr()}})
	c := newClient(t, ring, patient)
	var apart []client.Limiter
	for i := range 20 {
		apart = append(apart, client.Limiter{Key: fmt.Sprint(i), Rule: tenAMinute})
	}
	failsWith(t, errorOf(c.Limit(t.Context(), apart)), "hash tag")
	for _, l := range apart {
		tagged := []client.Limiter{{"{" + l.Key + "}a", tenAMinute}, {"{" + l.Key + "}b", tenAMinute}}
		must(c.Limit(t.Context(), tagged))
		equal(t, must(c.Take(t.Context(), tagged[1].Key, tenAMinute)).Binding.Remaining, 8)
	}
}

func TestAWrongPasswordDoesNotFailOpen(t *testing.T) {
	primary := startServer(t, "--cluster-single", "yes", "--requirepass", "right").Addr()
	for kind, open := range kindsOfClient {
		t.Run(kind, func(t *testing.T) {
			addr := primary
			if kind == "sentinel" {
				addr = startSentinelOf(t, primary)
			}
			for _, password := range []string{"", "wrong"} {
				c := newClient(t, open(redis.UniversalOptions{Addrs: []string{addr}, Password: password}), patient)
				d, err := c.Take(t.Context(), "k", tenAMinute)
				if err == nil || d.Allowed {
					t.Errorf("with %q: %+v, %v", password, d, err)
				}
			}
		})
	}
}

func TestARingRefusesAnEmptyKey(t *testing.T) {
	ring := redis.NewRing(&redis.RingOptions{Addrs: map[string]string{"1": startServer(t).Addr(), "2": startServer(t).Addr()}})
	failsWith(t, errorOf(newClient(t, ring, patient).Take(t.Context(), "", tenAMinute)), "empty key")
}
