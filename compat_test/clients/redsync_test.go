package clients_test

import (
	"errors"
	"testing"

	"github.com/go-redsync/redsync/v4"
	"github.com/go-redsync/redsync/v4/redis"
	"github.com/go-redsync/redsync/v4/redis/goredis/v9"
	"github.com/go-redsync/redsync/v4/redis/redigo"

	"github.com/cellserver/cellserver/celltest"
)

func onEachPool(t *testing.T, test func(t *testing.T, srv *celltest.Server, newMutex func(key string) *redsync.Mutex)) {
	run := func(t *testing.T, srv *celltest.Server, pool redis.Pool) {
		locks := redsync.New(pool)
		test(t, srv, func(key string) *redsync.Mutex { return locks.NewMutex(key, redsync.WithExpiry(window)) })
	}
	t.Run("go-redis", func(t *testing.T) {
		srv := runFrozen(t)
		run(t, srv, goredis.NewPool(newGoRedis(t, srv)))
	})
	t.Run("redigo", func(t *testing.T) {
		srv := runFrozen(t)
		run(t, srv, redigo.NewPool(newRedigo(t, srv)))
	})
}

func tryLock(newMutex func(key string) *redsync.Mutex) attempt {
	return func(key string) (bool, error) {
		err := newMutex(key).TryLock()
		if _, taken := errors.AsType[*redsync.ErrTaken](err); taken {
			return false, nil
		}
		return err == nil, err
	}
}

func TestRedsyncHasOneHolderUntilExpiry(t *testing.T) {
	onEachPool(t, func(t *testing.T, srv *celltest.Server, newMutex func(string) *redsync.Mutex) {
		tryLock(newMutex).expectFixedWindow(t, srv, 1)
	})
}

func TestRedsyncExtendsAndUnlocksOnlyItsOwnLock(t *testing.T) {
	onEachPool(t, func(t *testing.T, srv *celltest.Server, newMutex func(string) *redsync.Mutex) {
		holder, rivals := newMutex("job"), tryLock(newMutex)
		check(t, holder.TryLock())
		srv.FastForward(window * 3 / 4)
		if ok, err := holder.Extend(); !ok {
			t.Fatalf("Extend: %v", err)
		}
		srv.FastForward(window / 2)
		rivals.expectGranted(t, "while extended", "job", 0)
		if ok, err := holder.Unlock(); !ok {
			t.Fatalf("Unlock: %v", err)
		}
		rivals.expectGranted(t, "after Unlock", "job", 1)
		if ok, _ := holder.Unlock(); ok {
			t.Fatal("the former holder released a rival's lock")
		}
		rivals.expectGranted(t, "after a stale Unlock", "job", 0)
	})
}
