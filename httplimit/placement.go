package httplimit

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/redis/go-redis/v9"

	"github.com/cellserver/cellserver/internal/slot"
)

// Clients are known by their methods, so that a type that embeds one counts too.
type (
	ringClient interface {
		Options() *redis.RingOptions
		Len() int
	}
	clusterClient interface {
		MasterForKey(ctx context.Context, key string) (*redis.Client, error)
		ReloadState(ctx context.Context)
	}
)

var errKeysApart = errors.New(`the keys may lie on different shards or slots: give them one hash tag, ` +
	`with a Prefix such as "{api}:" or the same "{tag}" in every rule's Key, within 256 bytes`)

// checkPlacement finds a key that other requests may charge on another server. A command goes to
// its first key's server, and one that is no node of a cluster takes whatever keys come with it.
func (l *ruleLimiter) checkPlacement(ctx context.Context, charges []charge) error {
	if len(charges) == 1 || !l.usesSeveralServers() {
		return nil
	}
	first := charges[0]
	if hasTag(l.prefix + l.rules[0].Name) {
		return nil // every command goes to one server
	}
	for i, other := range charges {
		if other.travelsWith(first) {
			continue
		}
		together, err := l.shareAPrimary(ctx, first.key, other.key)
		if err != nil {
			return fmt.Errorf("httplimit: finding a key's server: %w", err)
		}
		if !together {
			return fmt.Errorf("httplimit: rules %q and %q: %w", l.rules[0].Name, l.rules[i].Name, errKeysApart)
		}
	}
	return nil
}

// usesSeveralServers asks a ring each time, because its Options do not follow SetAddrs.
func (l *ruleLimiter) usesSeveralServers() bool {
	switch rdb := l.rdb.(type) {
	case ringClient:
		return rdb.Len() > 1
	case clusterClient:
		return true
	}
	return false
}

// travelsWith tells whether c's key is always sent to one server: that of their tag, or of the subject's first key.
func (c charge) travelsWith(first charge) bool {
	return c.subject == first.subject || bytes.Equal(slot.Tag([]byte(c.key)), slot.Tag([]byte(first.key)))
}

func hasTag(key string) bool { return len(slot.Tag([]byte(key))) < len(key) }

// shareAPrimary leaves slots for a cluster's node to compare, because a ClusterClient may also
// stand for one ordinary primary, as with Sentinel, and there any keys go together.
func (l *ruleLimiter) shareAPrimary(ctx context.Context, key, otherKey string) (bool, error) {
	cluster, ok := l.rdb.(clusterClient)
	if !ok {
		return false, nil
	}
	primary, err := cluster.MasterForKey(ctx, key)
	if err != nil {
		return false, err
	}
	otherPrimary, err := cluster.MasterForKey(ctx, otherKey)
	return primary == otherPrimary, err
}
