package clients_test

import (
	"context"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
)

type goRedisCluster struct {
	ctx    context.Context
	client *redis.ClusterClient
}

func newGoRedisCluster(t *testing.T, addrs []string) *redis.ClusterClient {
	client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: addrs})
	t.Cleanup(func() { client.Close() })
	return client
}

func connectGoRedisCluster(t *testing.T, addrs []string) clusterClient {
	return goRedisCluster{t.Context(), newGoRedisCluster(t, addrs)}
}

func (c goRedisCluster) increment(key string) (int64, error) {
	return c.client.Incr(c.ctx, key).Result()
}

func (c goRedisCluster) limit(_ string, words ...string) ([]int64, error) {
	var args []any
	for _, word := range words {
		args = append(args, word)
	}
	return c.client.Do(c.ctx, args...).Int64Slice()
}

func (c goRedisCluster) pipeline(keys []string) ([]int64, error) {
	return c.incrementIn(c.client.Pipeline(), keys)
}

func (c goRedisCluster) transaction(keys []string) ([]int64, error) {
	return c.incrementIn(c.client.TxPipeline(), keys)
}

func (c goRedisCluster) incrementIn(batch redis.Pipeliner, keys []string) (counts []int64, err error) {
	for _, key := range keys {
		batch.Incr(c.ctx, key)
	}
	replies, err := batch.Exec(c.ctx)
	for _, reply := range replies {
		counts = append(counts, reply.(*redis.IntCmd).Val())
	}
	return counts, err
}

func (c goRedisCluster) script(keys []string) ([]int64, error) {
	return redis.NewScript(incrementBoth).Run(c.ctx, c.client, keys).Int64Slice()
}

// subscribe does so again and again, because go-redis does not follow a channel to another node.
func (c goRedisCluster) subscribe(channel string, hear func(string)) error {
	go func() {
		for c.ctx.Err() == nil {
			c.listenUntilDropped(channel, hear)
			c.client.ReloadState(c.ctx)
			time.Sleep(resubscribePause)
		}
	}()
	return nil
}

func (c goRedisCluster) listenUntilDropped(channel string, hear func(string)) {
	subscription := c.client.SSubscribe(c.ctx, channel)
	defer subscription.Close()
	for {
		event, err := subscription.Receive(c.ctx)
		if err != nil {
			return
		}
		switch event := event.(type) {
		case *redis.Message:
			hear(event.Payload)
		case *redis.Subscription:
			if event.Kind == "sunsubscribe" {
				return
			}
		}
	}
}

func (c goRedisCluster) publish(channel, text string) error {
	return c.client.SPublish(c.ctx, channel, text).Err()
}
