// Package etcd keeps a cluster's state in etcd. Only the program imports it, so that tests which embed a server do without etcd's client.
package etcd

import (
	"context"
	"errors"
	"strings"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/cellserver/cellserver/internal/cluster/layout"
	"github.com/cellserver/cellserver/internal/cluster/ownership"
	"github.com/cellserver/cellserver/internal/config"
)

// rereadEvery makes up for a watch that has died without a sign.
const rereadEvery = 10 * time.Second

// These follow the cluster's prefix. A watch on the layout itself would bring each node every version of it.
const (
	layoutKey     = "layout"
	watchedPrefix = "watched/"
	idKey         = watchedPrefix + "id" // is written with each layout
	leasesPrefix  = watchedPrefix + "leases/"
)

// A Store implements [ownership.Store]. It connects when it is first used.
type Store struct {
	members *members
	// prefix starts the cluster's keys.
	prefix string
}

// New reads the certificates. patience is how long each of etcd's members is given to answer a request.
func New(settings *config.Settings, patience time.Duration) (*Store, error) {
	members, err := newMembers(settings, patience)
	return &Store{members, "/cellserver/" + settings.ClusterName + "/"}, err
}

// Close must come after every other call.
func (s *Store) Close() { s.members.close() }

// Read is linearizable.
func (s *Store) Read(ctx context.Context) (*layout.State, error) {
	response, err := call(ctx, s.members, func(ctx context.Context, client *clientv3.Client) (*clientv3.GetResponse, error) {
		return client.Get(ctx, s.prefix, clientv3.WithPrefix())
	})
	if err != nil {
		return nil, err
	}
	return s.decode((*etcdserverpb.RangeResponse)(response), response.Header.Revision)
}

func (s *Store) decode(keys *etcdserverpb.RangeResponse, revision int64) (state *layout.State, err error) {
	state = layout.Unknown()
	state.Revision, state.Leases = revision, map[string]layout.Lease{}
	for _, pair := range keys.Kvs {
		if run, isLease := strings.CutPrefix(string(pair.Key), s.prefix+leasesPrefix); isLease {
			state.Leases[run] = layout.Lease(pair.Lease)
		} else if string(pair.Key) == s.prefix+layoutKey {
			state.Written = pair.ModRevision
			state.Layout, err = layout.Decode(pair.Value)
		}
	}
	return state, err
}

// Write is one transaction. If a member's answer is lost, the next may report as not written what that one wrote.
func (s *Store) Write(ctx context.Context, from *layout.State, next *layout.Layout, presence *ownership.Presence) (after *layout.State, written bool, err error) {
	value, err := next.Encode()
	if err != nil {
		return nil, false, err
	}
	unchanged := []clientv3.Cmp{clientv3.Compare(clientv3.ModRevision(s.prefix+layoutKey), "=", from.Written)}
	if from.Written != 0 { // an etcd that has lost its data comes to the same revisions again
		unchanged = append(unchanged, clientv3.Compare(clientv3.Value(s.prefix+idKey), "=", from.ID))
	}
	puts := []clientv3.Op{clientv3.OpPut(s.prefix+layoutKey, string(value)), clientv3.OpPut(s.prefix+idKey, next.ID)}
	if presence != nil {
		puts = append(puts, clientv3.OpPut(s.prefix+leasesPrefix+presence.Run, "", clientv3.WithLease(clientv3.LeaseID(presence.Lease))))
	}
	read := clientv3.OpGet(s.prefix, clientv3.WithPrefix())
	response, err := call(ctx, s.members, func(ctx context.Context, client *clientv3.Client) (*clientv3.TxnResponse, error) {
		return client.Txn(ctx).If(unchanged...).Then(append(puts, read)...).Else(read).Commit()
	})
	if err != nil {
		return nil, false, err
	}
	after, err = s.decode(response.Responses[len(response.Responses)-1].GetResponseRange(), response.Header.Revision)
	return after, response.Succeeded, err
}

// AwaitChange also returns when another call has found its member silent.
func (s *Store) AwaitChange(ctx context.Context, since *layout.State) {
	const afterFailure = 100 * time.Millisecond
	ctx, cancel := context.WithTimeout(clientv3.WithRequireLeader(ctx), rereadEvery)
	defer cancel()
	if t, client, err := s.members.pick(ctx); err == nil {
		go func() {
			select {
			case <-t.over:
				cancel()
			case <-ctx.Done():
			}
		}()
		if news := <-client.Watch(ctx, s.prefix+watchedPrefix, clientv3.WithPrefix(), clientv3.WithRev(since.Revision+1)); len(news.Events) > 0 {
			return
		}
	}
	select {
	case <-time.After(afterFailure):
	case <-ctx.Done():
	}
}

// Grant may give a longer lease than is asked for.
func (s *Store) Grant(ctx context.Context, length time.Duration) (layout.Lease, error) {
	response, err := call(ctx, s.members, func(ctx context.Context, client *clientv3.Client) (*clientv3.LeaseGrantResponse, error) {
		return client.Grant(ctx, int64(length/time.Second))
	})
	if err != nil {
		return 0, err
	}
	return layout.Lease(response.ID), nil
}

// Renew makes one request.
func (s *Store) Renew(ctx context.Context, lease layout.Lease) (time.Duration, error) {
	seconds, err := call(ctx, s.members, func(ctx context.Context, client *clientv3.Client) (int64, error) {
		response, err := client.KeepAliveOnce(ctx, clientv3.LeaseID(lease))
		if errors.Is(err, rpctypes.ErrLeaseNotFound) {
			return 0, nil // no fault of the member's
		} else if err != nil {
			return 0, err
		}
		return response.TTL, nil
	})
	if err == nil && seconds == 0 {
		err = ownership.ErrLeaseGone
	}
	return time.Duration(seconds) * time.Second, err
}

// Revoke ends a lease now.
func (s *Store) Revoke(ctx context.Context, lease layout.Lease) error {
	_, err := call(ctx, s.members, func(ctx context.Context, client *clientv3.Client) (*clientv3.LeaseRevokeResponse, error) {
		return client.Revoke(ctx, clientv3.LeaseID(lease))
	})
	return err
}
