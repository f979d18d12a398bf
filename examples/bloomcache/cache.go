package main

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	filterKey      = "example:ids"
	valuePrefix    = "example:value:"
	valueTTL       = time.Minute
	filterCapacity = 10_000 // it grows past this
	errorRate      = 0.001
	batchSize      = 1000
)

// A cache stands in front of a store whose records never change, and is that store's only writer.
//
// A Bloom filter never denies an id that it was given, but a filter that was evicted, deleted or restored from an
// old backup denies ids that exist. So its "no" is believed only while it holds as many items as it did last time.
// When in doubt, the cache asks the store.
type cache struct {
	client *redis.Client
	store  *store

	mu       sync.RWMutex // guards the fields below it
	complete bool         // every id in the store was added to the filter
	items    int64        // the filter's BF.CARD after the latest addition
}

// rebuild fills a new filter from the store. Call it at the start, and to use a filter again after it was lost.
func (c *cache) rebuild(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.complete, c.items = false, 0
	_, err := c.client.TxPipelined(ctx, func(tx redis.Pipeliner) error {
		tx.Del(ctx, filterKey)
		tx.BFReserve(ctx, filterKey, errorRate, filterCapacity)
		return nil
	})
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(c.store.ids(), batchSize) {
		if err := c.addToFilter(ctx, batch...); err != nil {
			return err
		}
	}
	c.complete = true
	return nil
}

func (c *cache) addToFilter(ctx context.Context, ids ...string) error {
	tx := c.client.TxPipeline()
	before := tx.BFCard(ctx, filterKey)
	for _, id := range ids {
		tx.BFAdd(ctx, filterKey, id)
	}
	after := tx.BFCard(ctx, filterKey)
	if _, err := tx.Exec(ctx); err != nil {
		return err
	}
	if before.Val() < c.items {
		return errors.New("the filter has lost ids")
	}
	c.items = after.Val()
	return nil
}

// create stores a new record. The filter hears of it first, so that it is never in the store and denied.
func (c *cache) create(ctx context.Context, id, value string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.complete = c.complete && c.addToFilter(ctx, id) == nil
	c.store.put(id, value)
}

func (c *cache) get(ctx context.Context, id string) (value string, found bool) {
	if value, err := c.client.Get(ctx, valuePrefix+id).Result(); err == nil {
		return value, true
	}
	if c.surelyAbsent(ctx, id) {
		return "", false
	}
	value, found = c.store.get(id)
	if found {
		c.client.Set(ctx, valuePrefix+id, value, valueTTL) // a failure only costs another read of the store
	}
	return value, found
}

func (c *cache) surelyAbsent(ctx context.Context, id string) bool {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if !c.complete {
		return false
	}
	tx := c.client.TxPipeline()
	items, maybe := tx.BFCard(ctx, filterKey), tx.BFExists(ctx, filterKey, id)
	_, err := tx.Exec(ctx)
	return err == nil && items.Val() >= c.items && !maybe.Val()
}
