package clients_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/redis/rueidis"
)

type rueidisCluster struct {
	ctx    context.Context
	client rueidis.Client
}

func connectRueidisCluster(t *testing.T, addrs []string) clusterClient {
	client, err := rueidis.NewClient(rueidis.ClientOption{InitAddress: addrs})
	check(t, err)
	t.Cleanup(client.Close)
	if mode := client.Mode(); mode != rueidis.ClientModeCluster {
		t.Fatalf("rueidis has chosen the mode %q", mode)
	}
	return rueidisCluster{t.Context(), client}
}

func (c rueidisCluster) increment(key string) (int64, error) {
	return c.client.Do(c.ctx, c.client.B().Incr().Key(key).Build()).AsInt64()
}

func (c rueidisCluster) limit(key string, words ...string) ([]int64, error) {
	at := slices.Index(words, key)
	command := c.client.B().Arbitrary(words[:at]...).Keys(key).Args(words[at+1:]...).Build()
	return c.client.Do(c.ctx, command).AsIntSlice()
}

func (c rueidisCluster) increments(keys []string) (commands rueidis.Commands) {
	for _, key := range keys {
		commands = append(commands, c.client.B().Incr().Key(key).Build())
	}
	return commands
}

func (c rueidisCluster) pipeline(keys []string) (counts []int64, err error) {
	for _, reply := range c.client.DoMulti(c.ctx, c.increments(keys)...) {
		count, err := reply.AsInt64()
		if err != nil {
			return nil, err
		}
		counts = append(counts, count)
	}
	return counts, nil
}

func (c rueidisCluster) transaction(keys []string) ([]int64, error) {
	commands := rueidis.Commands{c.client.B().Multi().Build()}
	commands = append(commands, c.increments(keys)...)
	commands = append(commands, c.client.B().Exec().Build())
	replies := c.client.DoMulti(c.ctx, commands...)
	return replies[len(replies)-1].AsIntSlice()
}

func (c rueidisCluster) script(keys []string) ([]int64, error) {
	return rueidis.NewLuaScript(incrementBoth).Exec(c.ctx, c.client, keys, nil).AsIntSlice()
}

// subscribe does so again and again, because Receive returns when its channel leaves the node.
func (c rueidisCluster) subscribe(channel string, hear func(string)) error {
	go func() {
		for c.ctx.Err() == nil {
			command := c.client.B().Ssubscribe().Channel(channel).Build()
			_ = c.client.Receive(c.ctx, command, func(m rueidis.PubSubMessage) { hear(m.Message) })
			time.Sleep(resubscribePause)
		}
	}()
	return nil
}

func (c rueidisCluster) publish(channel, text string) error {
	return c.client.Do(c.ctx, c.client.B().Spublish().Channel(channel).Message(text).Build()).Error()
}
