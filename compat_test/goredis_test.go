package compat_test

import (
	"errors"
	"reflect"
	"testing"
	"time"

	redisv8 "github.com/go-redis/redis/v8"
	"github.com/redis/go-redis/v9"
)

// expect checks the result of a go-redis command.
func expect[T any](t *testing.T, cmd interface{ Result() (T, error) }, want T) {
	t.Helper()
	if got, err := cmd.Result(); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%v: got %#v, %v; want %#v", cmd, got, err, want)
	}
}

func integers(values ...int64) any {
	items := make([]any, len(values))
	for i, value := range values {
		items[i] = value
	}
	return items
}

// withGoRedis makes the client log in, name itself and select a database as it connects.
func withGoRedis(t *testing.T, test func(t *testing.T, client *redis.Client)) {
	t.Helper()
	inBothProtocols(t, func(t *testing.T, protocol int) {
		addr := runFrozen(t, "--requirepass", "secret")
		client := redis.NewClient(&redis.Options{Addr: addr, Protocol: protocol, Password: "secret", ClientName: "api", DB: 2})
		defer client.Close()
		test(t, client)
	})
}

func TestGoRedisV9Filters(t *testing.T) {
	withGoRedis(t, func(t *testing.T, client *redis.Client) {
		ctx := t.Context()
		expect(t, client.BFReserve(ctx, "seen", 0.01, 1000), "OK")
		expect(t, client.BFAdd(ctx, "seen", "a"), true)
		expect(t, client.BFAdd(ctx, "seen", "a"), false)
		expect(t, client.BFMAdd(ctx, "seen", "a", "b", 3), []bool{false, true, true})
		expect(t, client.BFExists(ctx, "seen", "b"), true)
		expect(t, client.BFMExists(ctx, "seen", "3", "other"), []bool{true, false})
		expect(t, client.BFCard(ctx, "seen"), 3)
		info := redis.BFInfo{Capacity: 1000, Size: 1480, Filters: 1, ItemsInserted: 3, ExpansionRate: 2}
		expect(t, client.BFInfo(ctx, "seen"), info)
		expect(t, client.BFInfoCapacity(ctx, "seen"), redis.BFInfo{Capacity: 1000})
		expect(t, client.BFInfoSize(ctx, "seen"), redis.BFInfo{Size: 1480})
		expect(t, client.BFInfoFilters(ctx, "seen"), redis.BFInfo{Filters: 1})
		expect(t, client.BFInfoItems(ctx, "seen"), redis.BFInfo{ItemsInserted: 3})

		expect(t, client.BFReserveExpansion(ctx, "wide", 0.01, 10, 4), "OK")
		expect(t, client.BFInfoExpansion(ctx, "wide"), redis.BFInfo{ExpansionRate: 4})
		expect(t, client.BFReserveWithArgs(ctx, "args", &redis.BFReserveOptions{Capacity: 50, Error: 0.001, Expansion: 3}), "OK")
		expect(t, client.BFInsert(ctx, "new", &redis.BFInsertOptions{Capacity: 20, Error: 0.001}, "a", "a"), []bool{true, false})
		expect(t, client.BFReserveNonScaling(ctx, "fixed", 0.001, 1), "OK")
		expect(t, client.BFAdd(ctx, "fixed", "a"), true)
		if err := client.BFAdd(ctx, "fixed", "b").Err(); !redis.HasErrorPrefix(err, "non scaling filter is full") {
			t.Errorf("adding to a full filter gave %v", err)
		}

		for chunk := client.BFScanDump(ctx, "seen", 0).Val(); chunk.Iter != 0; chunk = client.BFScanDump(ctx, "seen", chunk.Iter).Val() {
			expect(t, client.BFLoadChunk(ctx, "copy", chunk.Iter, chunk.Data), "OK")
		}
		expect(t, client.BFInfo(ctx, "copy"), info)
		expect(t, client.BFMExists(ctx, "copy", "a", "other"), []bool{true, false})
	})
}

func TestGoRedisV9KeysAndLimiters(t *testing.T) {
	withGoRedis(t, func(t *testing.T, client *redis.Client) {
		ctx := t.Context()
		expect(t, client.Do(ctx, "CL.THROTTLE", "user123", 15, 30, 60), integers(0, 16, 15, -1, 2))
		expect(t, client.Set(ctx, "n", 1, time.Minute), "OK")
		expect(t, client.IncrByFloat(ctx, "n", 0.5), 1.5)
		expect(t, client.TTL(ctx, "n"), time.Minute)
		expect(t, client.MGet(ctx, "n", "missing"), []any{"1.5", nil})
		expect(t, client.ConfigGet(ctx, "bf-initial-size"), map[string]string{"bf-initial-size": "100"})
		if info, err := client.ClientInfo(ctx).Result(); err != nil || info.Name != "api" || info.DB != 2 {
			t.Errorf("CLIENT INFO gave %+v, %v", info, err)
		}
		if commands, err := client.Command(ctx).Result(); err != nil || commands["cl.throttle"] == nil {
			t.Errorf("COMMAND gave %d commands, %v", len(commands), err)
		}

		err := client.Watch(ctx, func(tx *redis.Tx) error {
			expect(t, client.Set(ctx, "n", 7, 0), "OK")
			_, err := tx.TxPipelined(ctx, func(pipe redis.Pipeliner) error { return pipe.Incr(ctx, "n").Err() })
			return err
		}, "n")
		if !errors.Is(err, redis.TxFailedErr) {
			t.Errorf("a transaction on a changed key gave %v", err)
		}
		expect(t, client.Get(ctx, "n"), "7")
	})
}

func TestGoRedisV8(t *testing.T) {
	ctx := t.Context()
	client := redisv8.NewClient(&redisv8.Options{Addr: runFrozen(t, "--requirepass", "secret"), Password: "secret", DB: 2})
	defer client.Close()
	expect(t, client.Do(ctx, "CL.THROTTLE", "k", 1, 1, 60), integers(0, 2, 1, -1, 60))

	pipe := client.TxPipeline()
	last, refused := pipe.Do(ctx, "CL.THROTTLE", "k", 1, 1, 60), pipe.Do(ctx, "CL.THROTTLE", "k", 1, 1, 60)
	if _, err := pipe.Exec(ctx); err != nil {
		t.Fatal(err)
	}
	expect(t, last, integers(0, 2, 0, -1, 120))
	expect(t, refused, integers(1, 2, 0, 60, 120))
	expect(t, client.TTL(ctx, "k"), 2*time.Minute)
	expect(t, client.Do(ctx, "BF.MADD", "seen", "a", "a"), integers(1, 0))
	if err := client.Get(ctx, "missing").Err(); !errors.Is(err, redisv8.Nil) {
		t.Errorf("GET of a missing key gave %v", err)
	}
}
