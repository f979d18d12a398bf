package httplimit

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cellserver/cellserver/client"
	"github.com/cellserver/cellserver/internal/util/sleep"
)

// sentOnce stops go-redis from sending a command again after a lost reply, which would charge the request twice.
// A ClusterClient still follows MOVED and ASK.
type sentOnce struct{ *redis.IntSliceCmd }

func (sentOnce) NoRetry() bool { return true }

func (l *ruleLimiter) run(ctx context.Context, args []any, firstKey int8, replyLength int) ([]int64, error) {
	cmd := sentOnce{redis.NewIntSliceCmd(ctx, args...)}
	cmd.SetFirstKeyPos(firstKey)
	reply, err := l.send(ctx, cmd)
	switch {
	case redis.HasErrorPrefix(err, "CROSSSLOT"):
		return nil, fmt.Errorf("httplimit: %s: %w: %w", args[0], err, errKeysApart)
	case err != nil:
		return nil, fmt.Errorf("httplimit: %s: %w", args[0], err)
	case len(reply) != replyLength:
		return nil, fmt.Errorf("httplimit: %s: the reply has %d elements, not %d", args[0], len(reply), replyLength)
	}
	return reply, nil
}

func (l *ruleLimiter) send(ctx context.Context, cmd sentOnce) ([]int64, error) {
	if err := l.rdb.Process(ctx, cmd); err != nil {
		l.lookForFailover(ctx, err)
		return nil, err
	}
	return cmd.Result()
}

// lookForFailover has a ClusterClient reload its slots in the background if a node gave no answer.
// go-redis does that only on its way to a retry, so it would keep to a dead primary for up to a minute.
func (l *ruleLimiter) lookForFailover(ctx context.Context, err error) {
	cluster, isCluster := l.rdb.(clusterClient)
	_, answered := errors.AsType[redis.Error](err)
	if isCluster && !answered && !errors.Is(err, context.Canceled) {
		cluster.ReloadState(ctx)
	}
}

// decideDespiteMigration asks again after TRYAGAIN, with which a node turns away keys whose slot is
// half moved. Nothing was charged, but go-redis does not repeat a sentOnce even then.
func (l *ruleLimiter) decideDespiteMigration(ctx context.Context, charges []charge) (client.Decision, error) {
	const firstPause, lastPause = 10 * time.Millisecond, 40 * time.Millisecond
	for pause := firstPause; ; pause *= 2 {
		d, err := l.decideOnce(ctx, charges)
		if err == nil || pause > lastPause || !redis.HasErrorPrefix(err, "TRYAGAIN") {
			return d, err
		}
		if interrupted := sleep.For(ctx, pause); interrupted != nil {
			return d, err
		}
	}
}
