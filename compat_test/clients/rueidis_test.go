package clients_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/redis/rueidis"
)

// cachedRead is a DoCache whose entry outlives the test, so that only an invalidation refreshes it.
type cachedRead func() rueidis.RedisResult

func readCached(t *testing.T, client rueidis.Client, command func() rueidis.Cacheable) cachedRead {
	return func() rueidis.RedisResult { return client.DoCache(t.Context(), command(), time.Hour) }
}

// expect waits until the cache itself serves want.
func (read cachedRead) expect(t *testing.T, when string, want any) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(time.Millisecond) {
		result := read()
		check(t, result.NonRedisError())
		got, err := result.ToAny()
		if !rueidis.IsRedisNil(err) {
			check(t, err)
		}
		if got == want && result.IsCacheHit() {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s: got %v (cached: %t), want %v from the cache", when, got, result.IsCacheHit(), want)
		}
	}
}

func TestRueidisCachesGet(t *testing.T) {
	srv := runFrozen(t)
	client, writer := newRueidis(t, srv), newGoRedis(t, srv)
	get := readCached(t, client, func() rueidis.Cacheable { return client.B().Get().Key("plan").Cache() })

	get.expect(t, "at first", nil)
	check(t, writer.Set(t.Context(), "plan", "free", 0).Err())
	get.expect(t, "after another client's write", "free")
	check(t, client.Do(t.Context(), client.B().Set().Key("plan").Value("paid").Build()).Error())
	get.expect(t, "after its own write", "paid")
	check(t, writer.FlushAll(t.Context()).Err())
	get.expect(t, "after FLUSHALL", nil)
	check(t, writer.Set(t.Context(), "plan", "trial", window).Err())
	get.expect(t, "before expiry", "trial")
	srv.FastForward(window)
	get.expect(t, "after expiry", nil)
}

func TestRueidisCachesBloomLookups(t *testing.T) {
	srv := runFrozen(t)
	client, writer := newRueidis(t, srv), newGoRedis(t, srv)
	exists := readCached(t, client, func() rueidis.Cacheable { return client.B().BfExists().Key("seen").Item("b").Cache() })

	check(t, writer.BFAdd(t.Context(), "seen", "a").Err())
	exists.expect(t, "at first", false)
	check(t, writer.BFAdd(t.Context(), "seen", "b").Err())
	exists.expect(t, "after BF.ADD", true)
	check(t, writer.Del(t.Context(), "seen").Err())
	exists.expect(t, "after DEL", false)
}

func TestRueidisThrottles(t *testing.T) {
	srv := runFrozen(t)
	client := newRueidis(t, srv)
	rule := []string{strconv.Itoa(limit - 1), strconv.Itoa(limit), strconv.Itoa(int(window.Seconds()))}
	attempt(func(key string) (bool, error) {
		reply, err := client.Do(t.Context(), client.B().Arbitrary("CL.THROTTLE").Keys(key).Args(rule...).Build()).AsIntSlice()
		return err == nil && reply[0] == 0, err
	}).expectSteadyRefill(t, srv)
}
