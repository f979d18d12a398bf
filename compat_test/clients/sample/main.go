// Sample lets a limiter library create a key and then use it, for the benchmark to record what it sends.
//
//	sample ADDRESS NAME KEY
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/go-redis/redis_rate/v10"
	"github.com/redis/go-redis/v9"
	goredisstore "github.com/throttled/throttled/v2/store/goredisstore.v9"
	"github.com/ulule/limiter/v3"
	ululestore "github.com/ulule/limiter/v3/drivers/store/redis"
)

// The benchmark never reaches the limit, and no key expires meanwhile.
const (
	limit  = 1_000_000
	period = time.Hour
)

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: sample ADDRESS NAME KEY")
	}
	client := redis.NewClient(&redis.Options{Addr: os.Args[1]})
	if err := sample(context.Background(), client, os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}

func sample(ctx context.Context, client *redis.Client, name, key string) error {
	switch name {
	case "redis-rate", "redis-rate-at-most":
		rates, rule := redis_rate.NewLimiter(client), redis_rate.Limit{Rate: 1, Burst: limit, Period: period}
		allow := rates.AllowN
		if name == "redis-rate-at-most" {
			allow = rates.AllowAtMost
		}
		return errors.Join(errorOf(allow(ctx, key, rule, 1)), errorOf(allow(ctx, key, rule, 1)))
	case "ulule", "ulule-peek":
		store, err := ululestore.NewStore(client)
		if err != nil {
			return err
		}
		rates := limiter.New(store, limiter.Rate{Period: period, Limit: limit})
		use := rates.Get
		if name == "ulule-peek" {
			use = rates.Peek
		}
		return errors.Join(errorOf(rates.Get(ctx, key)), errorOf(use(ctx, key)))
	case "throttled":
		store, err := goredisstore.NewCtx(client, "rate:")
		if err != nil {
			return err
		}
		// The script is a compare-and-swap. Swapping a time for itself succeeds however often it is repeated.
		now := time.Now().UnixNano()
		return errors.Join(errorOf(store.SetIfNotExistsWithTTL(ctx, key, now, period)), errorOf(store.CompareAndSwapWithTTL(ctx, key, now, now, period)))
	}
	return fmt.Errorf("there is no sample named %q", name)
}

func errorOf[T any](_ T, err error) error { return err }
