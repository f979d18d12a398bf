package compat_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	redisv8 "github.com/go-redis/redis/v8"
	"github.com/redis/go-redis/v9"

	"github.com/cellserver/cellserver/httplimit"
	"github.com/cellserver/cellserver/internal/dev/testkit"
)

const ringUsers = 30

// shards are the addresses of a Ring's servers, by name.
type shards map[string]string

func startShards(t *testing.T) shards {
	return shards{"a": runFrozen(t), "b": runFrozen(t), "c": runFrozen(t)}
}

func (s shards) ring(t *testing.T) *redis.Ring {
	ring := redis.NewRing(&redis.RingOptions{Addrs: s})
	t.Cleanup(func() { ring.Close() })
	return ring
}

// used returns how many servers hold keys that match, and checks that each user has just one such key among them.
func (s shards) used(t *testing.T, pattern string) (servers int) {
	t.Helper()
	var all []string
	for _, addr := range s {
		keys := testkit.Connect(t, addr).Must("KEYS", pattern).Texts()
		all, servers = append(all, keys...), servers+min(len(keys), 1)
	}
	slices.Sort(all)
	if len(all) != ringUsers || len(slices.Compact(all)) != ringUsers {
		t.Errorf("the servers hold %q for %s", all, pattern)
	}
	return servers
}

// A ringSender sends a command whose first key is the argument at firstKey.
type ringSender func(firstKey int8, args []any) (any, error)

// spreads sends each request twice for each user. Only the server that saw the first gives the second reply.
func (s shards) spreads(t *testing.T, send ringSender) {
	asInRESP2 := strings.NewReplacer("true", "1", "false", "0")
	for _, c := range []struct {
		request       string
		firstKey      int8
		first, second string
	}{
		{"CL.THROTTLE throttle:# 0 1 60", 1, "[0 ", "[1 "},
		{"BF.MADD filter:# item", 1, "[1]", "[0]"},
		{"CL.TAKE taken:# BUCKET 1 60000", 1, "[0 ", "[1 "},
		{"CL.LIMIT 1 single:# BUCKET 1 60000", 2, "[0 ", "[1 "},
		{"CL.LIMIT 2 requests:{#} tokens:{#} BUCKET 9 60000 BUCKET 100 60000 COST 60", 2, "[0 ", "[1 "},
		{"CL.LIMIT 1 tokens:{#} BUCKET 100 60000 COST 40", 2, "[0 100 0 ", "[1 "}, // the tag leads to the same server
	} {
		for _, want := range []string{c.first, c.second} {
			for user := range ringUsers {
				args := commandArgs(strings.ReplaceAll(c.request, "#", strconv.Itoa(user)))
				reply, err := send(c.firstKey, args)
				if err != nil || !strings.HasPrefix(asInRESP2.Replace(fmt.Sprint(reply)), want) {
					t.Fatalf("%v: got %v, %v; want %s", args, reply, err, want)
				}
			}
		}
		if key := strings.Fields(c.request)[c.firstKey]; s.used(t, strings.ReplaceAll(key, "#", "*")) != len(s) {
			t.Errorf("%s leaves a server unused", c.request)
		}
	}
}

// Version 9 does not ask COMMAND. It takes the first argument for the key of a command that it does not know.
func TestRingV9(t *testing.T) {
	t.Run("SetFirstKeyPos", func(t *testing.T) {
		s := startShards(t)
		ring := s.ring(t)
		s.spreads(t, func(firstKey int8, args []any) (any, error) {
			if firstKey == 1 {
				return ring.Do(t.Context(), args...).Result()
			}
			cmd := redis.NewCmd(t.Context(), args...)
			cmd.SetFirstKeyPos(firstKey)
			_ = ring.Process(t.Context(), cmd)
			return cmd.Result()
		})
		for user := range ringUsers {
			expect(t, ring.BFExists(t.Context(), fmt.Sprint("filter:", user), "item"), true)
		}
	})
	t.Run("Pipeline", func(t *testing.T) {
		s := startShards(t)
		ring := s.ring(t)
		s.spreads(t, func(firstKey int8, args []any) (any, error) {
			pipe := ring.Pipeline()
			cmd := pipe.Do(t.Context(), args...)
			cmd.SetFirstKeyPos(firstKey)
			_, _ = pipe.Exec(t.Context())
			return cmd.Result()
		})
	})
	t.Run("DoHashesNumkeys", func(t *testing.T) {
		s := startShards(t)
		ring := s.ring(t)
		for user := range ringUsers {
			ring.Do(t.Context(), "CL.LIMIT", 1, user, "BUCKET", 1, 60000)
		}
		if used := s.used(t, "*"); used != 1 {
			t.Errorf("the keys are on %d servers, so SetFirstKeyPos may no longer be needed", used)
		}
	})
}

// Version 8 asks COMMAND, but cannot read the reply of Redis 7 and later, which is ours too. It then
// sends a command to any server, unless it is told where the key is.
func TestRingV8(t *testing.T) {
	s := startShards(t)
	ring := redisv8.NewRing(&redisv8.RingOptions{Addrs: s})
	defer ring.Close()
	s.spreads(t, func(firstKey int8, args []any) (any, error) {
		cmd := redisv8.NewCmd(t.Context(), args...)
		cmd.SetFirstKeyPos(firstKey)
		_ = ring.Process(t.Context(), cmd)
		return cmd.Result()
	})
}

func TestRingV8CannotReadCommand(t *testing.T) {
	for _, addr := range []string{runOurs(t), testkit.RunRedis(t).Addr} {
		client := redisv8.NewClient(&redisv8.Options{Addr: addr})
		testkit.ExpectParts(t, fmt.Sprint(client.Command(t.Context()).Err()), "got 10 elements in COMMAND reply")
		client.Close()
	}
}

func TestRingUnderHTTPLimit(t *testing.T) {
	rule := func(name string, algorithm httplimit.Algorithm) httplimit.Rule {
		return httplimit.Rule{Name: name, Algorithm: algorithm, Count: 1, Period: time.Minute,
			Key: func(r *http.Request, _ string) string { return "{" + r.URL.Path + "}" }}
	}
	s := startShards(t)
	ring := s.ring(t)
	for _, rules := range [][]httplimit.Rule{
		{rule("throttle", httplimit.Throttle)},
		{rule("bucket", httplimit.Bucket), rule("window", httplimit.Sliding)},
	} {
		middleware, err := httplimit.New(ring, httplimit.Config{Rules: rules, FailMode: httplimit.FailClosed})
		if err != nil {
			t.Fatal(err)
		}
		handler := middleware(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
		for _, want := range []int{http.StatusOK, http.StatusTooManyRequests} {
			for user := range ringUsers {
				response := httptest.NewRecorder()
				handler.ServeHTTP(response, httptest.NewRequest(http.MethodGet, fmt.Sprint("/", user), nil))
				if response.Code != want {
					t.Fatalf("%s, user %d: got %d, want %d", rules[0].Name, user, response.Code, want)
				}
			}
		}
		for _, r := range rules {
			if s.used(t, "httplimit:"+r.Name+":*") != len(s) {
				t.Errorf("%s leaves a server unused", r.Name)
			}
		}
	}
}
