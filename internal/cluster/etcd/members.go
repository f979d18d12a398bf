package etcd

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"go.etcd.io/etcd/client/pkg/v3/transport"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/util/lockorder"
)

// members are etcd's, with a client each. One is used for everything until it fails. A client for all of them
// would keep sending to one that hangs for over ten seconds, and leave its watch there.
type members struct {
	urls     []string
	config   clientv3.Config
	patience time.Duration

	lock    lockorder.Mutex[lockorder.Leaf] // guards the rest
	clients []*clientv3.Client              // nil until first used
	current turn
}

// A turn is the time for which one member is used.
type turn struct {
	member int
	over   chan struct{}
}

func newMembers(settings *config.Settings, patience time.Duration) (*members, error) {
	urls := settings.EtcdURLs
	m := &members{urls: urls, patience: patience, clients: make([]*clientv3.Client, len(urls))}
	m.current = turn{rand.IntN(len(urls)), make(chan struct{})}
	// gRPC would otherwise leave up to two minutes between its tries.
	retries := backoff.DefaultConfig
	retries.BaseDelay, retries.MaxDelay = 100*time.Millisecond, time.Second
	m.config = clientv3.Config{
		Username: settings.EtcdUser, Password: settings.EtcdPassword, Logger: zap.NewNop(),
		DialKeepAliveTime: 10 * time.Second, DialKeepAliveTimeout: 2 * time.Second,
		DialOptions: []grpc.DialOption{grpc.WithConnectParams(grpc.ConnectParams{Backoff: retries, MinConnectTimeout: 5 * time.Second})},
	}
	if m.config.Username != "" {
		m.config.DialTimeout = 5 * time.Second // for logging in, at which etcd is slow on purpose
	}
	if !settings.EtcdIsSecure() {
		return m, nil
	}
	inDir := func(name string) string {
		if name == "" {
			return ""
		}
		return settings.InDir(name)
	}
	files := transport.TLSInfo{CertFile: inDir(settings.EtcdCertFile), KeyFile: inDir(settings.EtcdKeyFile), TrustedCAFile: inDir(settings.EtcdCAFile)}
	var err error
	if m.config.TLS, err = files.ClientConfig(); err != nil {
		return nil, fmt.Errorf("the certificates for etcd: %w", err)
	}
	return m, nil
}

func (m *members) close() {
	for _, client := range m.clients {
		if client != nil {
			client.Close()
		}
	}
}

// pick can fail, because with a password a new client has to reach etcd.
func (m *members) pick(ctx context.Context) (turn, *clientv3.Client, error) {
	m.lock.Lock()
	t := m.current
	client := m.clients[t.member]
	m.lock.Unlock()
	if client != nil {
		return t, client, nil
	}
	client, err := m.connect(ctx, m.urls[t.member])
	if err != nil {
		return t, nil, err
	}
	m.lock.Lock()
	defer m.lock.Unlock()
	if m.clients[t.member] == nil {
		m.clients[t.member] = client
	} else {
		client.Close()
	}
	return t, m.clients[t.member], nil
}

func (m *members) connect(ctx context.Context, url string) (*clientv3.Client, error) {
	life, abort := context.WithCancel(context.Background())
	defer context.AfterFunc(ctx, abort)()
	settings := m.config
	settings.Endpoints, settings.Context = []string{url}, life
	return clientv3.New(settings)
}

func (m *members) end(t turn) {
	m.lock.Lock()
	defer m.lock.Unlock()
	if m.current == t && len(m.urls) > 1 {
		close(t.over)
		m.current = turn{(t.member + 1) % len(m.urls), make(chan struct{})}
	}
}

// call tries each member once, so do must be safe to repeat. One that is cut off from its leader refuses at once.
func call[Result any](ctx context.Context, m *members, do func(context.Context, *clientv3.Client) (Result, error)) (result Result, err error) {
	for range m.urls {
		var t turn
		var client *clientv3.Client
		if t, client, err = m.pick(ctx); err == nil {
			limited, cancel := context.WithTimeout(clientv3.WithRequireLeader(ctx), m.patience)
			result, err = do(limited, client)
			cancel()
		}
		if err == nil || ctx.Err() != nil {
			return result, err
		}
		m.end(t)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("no answer in time; check the URLs and, for https, the certificates")
	}
	return result, fmt.Errorf("etcd at %s: %w", strings.Join(m.urls, ","), err)
}
