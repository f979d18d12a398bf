// Package etcd keeps a cluster's state in etcd. Only the program imports it, so that tests which embed a server do without etcd's client.
package etcd

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	"go.etcd.io/etcd/client/pkg/v3/transport"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"github.com/cellserver/cellserver/internal/cluster/layout"
	"github.com/cellserver/cellserver/internal/cluster/ownership"
	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/util/lockorder"
)

// rereadEvery makes up for a watch on a connection that has died without a sign.
const rereadEvery = 10 * time.Second

// These follow the cluster's prefix. A watch on the layout itself would bring each node every version of it.
const (
	layoutKey     = "layout"
	watchedPrefix = "watched/"
	changedKey    = watchedPrefix + "changed"
	leasesPrefix  = watchedPrefix + "leases/"
)

// A Store implements [ownership.Store]. It connects when it is first used.
type Store struct {
	config   clientv3.Config
	patience time.Duration
	// prefix starts the cluster's keys.
	prefix string

	lock   lockorder.Mutex[lockorder.Leaf] // guards client
	client *clientv3.Client
}

// New reads the certificates. No call to etcd takes longer than patience.
func New(settings *config.Settings, patience time.Duration) (*Store, error) {
	s := &Store{patience: patience, prefix: "/cellserver/" + settings.ClusterName + "/"}
	// gRPC would otherwise leave up to two minutes between its tries.
	retries := backoff.DefaultConfig
	retries.BaseDelay, retries.MaxDelay = 100*time.Millisecond, time.Second
	s.config = clientv3.Config{
		Endpoints: settings.EtcdURLs, Username: settings.EtcdUser, Password: settings.EtcdPassword, Logger: zap.NewNop(),
		DialKeepAliveTime: 10 * time.Second, DialKeepAliveTimeout: 2 * time.Second,
		DialOptions: []grpc.DialOption{grpc.WithConnectParams(grpc.ConnectParams{Backoff: retries, MinConnectTimeout: 5 * time.Second})},
	}
	if s.config.Username != "" {
		s.config.DialTimeout = 5 * time.Second // for logging in
	}
	if !settings.EtcdIsSecure() {
		return s, nil
	}
	inDir := func(name string) string {
		if name == "" {
			return ""
		}
		return settings.InDir(name)
	}
	files := transport.TLSInfo{CertFile: inDir(settings.EtcdCertFile), KeyFile: inDir(settings.EtcdKeyFile), TrustedCAFile: inDir(settings.EtcdCAFile)}
	var err error
	if s.config.TLS, err = files.ClientConfig(); err != nil {
		return nil, fmt.Errorf("the certificates for etcd: %w", err)
	}
	return s, nil
}

// Close must come after every other call.
func (s *Store) Close() {
	if s.client != nil {
		s.client.Close()
	}
}

// connect can fail, because with a password it has to reach etcd.
func (s *Store) connect(ctx context.Context) (_ *clientv3.Client, err error) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.client != nil {
		return s.client, nil
	}
	var abort context.CancelFunc
	s.config.Context, abort = context.WithCancel(context.Background())
	defer context.AfterFunc(ctx, abort)()
	s.client, err = clientv3.New(s.config)
	return s.client, err
}

// call has a member that is cut off from its leader refuse, rather than wait.
func call[Result any](ctx context.Context, s *Store, do func(context.Context, *clientv3.Client) (Result, error)) (result Result, err error) {
	client, err := s.connect(ctx)
	if err == nil {
		ctx, cancel := context.WithTimeout(clientv3.WithRequireLeader(ctx), s.patience)
		defer cancel()
		result, err = do(ctx, client)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("no answer in time; check the URLs and, for https, the certificates")
	}
	if err != nil {
		return result, fmt.Errorf("etcd at %s: %w", strings.Join(s.config.Endpoints, ","), err)
	}
	return result, nil
}

// Read is linearizable.
func (s *Store) Read(ctx context.Context) (*layout.State, error) {
	return call(ctx, s, func(ctx context.Context, client *clientv3.Client) (*layout.State, error) {
		response, err := client.Get(ctx, s.prefix, clientv3.WithPrefix())
		if err != nil {
			return nil, err
		}
		return s.decode((*etcdserverpb.RangeResponse)(response), response.Header.Revision)
	})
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

// Write is one transaction.
func (s *Store) Write(ctx context.Context, from *layout.State, next *layout.Layout, presence *ownership.Presence) (after *layout.State, written bool, err error) {
	value, err := next.Encode()
	if err != nil {
		return nil, false, err
	}
	puts := []clientv3.Op{clientv3.OpPut(s.prefix+layoutKey, string(value)), clientv3.OpPut(s.prefix+changedKey, "")}
	if presence != nil {
		puts = append(puts, clientv3.OpPut(s.prefix+leasesPrefix+presence.Run, "", clientv3.WithLease(clientv3.LeaseID(presence.Lease))))
	}
	read := clientv3.OpGet(s.prefix, clientv3.WithPrefix())
	response, err := call(ctx, s, func(ctx context.Context, client *clientv3.Client) (*clientv3.TxnResponse, error) {
		unchanged := clientv3.Compare(clientv3.ModRevision(s.prefix+layoutKey), "=", from.Written)
		return client.Txn(ctx).If(unchanged).Then(append(puts, read)...).Else(read).Commit()
	})
	if err != nil {
		return nil, false, err
	}
	after, err = s.decode(response.Responses[len(response.Responses)-1].GetResponseRange(), response.Header.Revision)
	return after, response.Succeeded, err
}

// AwaitChange follows a Read that has succeeded.
func (s *Store) AwaitChange(ctx context.Context, since *layout.State) {
	const afterFailure = 100 * time.Millisecond
	ctx, cancel := context.WithTimeout(clientv3.WithRequireLeader(ctx), rereadEvery)
	defer cancel()
	if client, err := s.connect(ctx); err == nil {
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
	return call(ctx, s, func(ctx context.Context, client *clientv3.Client) (layout.Lease, error) {
		response, err := client.Grant(ctx, int64(length/time.Second))
		if err != nil {
			return 0, err
		}
		return layout.Lease(response.ID), nil
	})
}

// Renew makes one request.
func (s *Store) Renew(ctx context.Context, lease layout.Lease) (time.Duration, error) {
	return call(ctx, s, func(ctx context.Context, client *clientv3.Client) (time.Duration, error) {
		response, err := client.KeepAliveOnce(ctx, clientv3.LeaseID(lease))
		if errors.Is(err, rpctypes.ErrLeaseNotFound) {
			return 0, ownership.ErrLeaseGone
		} else if err != nil {
			return 0, err
		}
		return time.Duration(response.TTL) * time.Second, nil
	})
}

// Revoke ends a lease now.
func (s *Store) Revoke(ctx context.Context, lease layout.Lease) error {
	_, err := call(ctx, s, func(ctx context.Context, client *clientv3.Client) (*clientv3.LeaseRevokeResponse, error) {
		return client.Revoke(ctx, clientv3.LeaseID(lease))
	})
	return err
}
