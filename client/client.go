// Package client calls cellserver's limits, policies, leases, filters and sets of seen items through go-redis.
//
// It works on a single server, behind Sentinel, in a cluster and on a ring. Every call ends within
// [Config.Timeout], none is sent again if it may have been charged, and calls that are made at the
// same time travel together.
package client

import (
	"cmp"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"
)

// A FailMode is what a decision says when the server is unavailable.
type FailMode int

// There is no default, because either can be the wrong one.
const (
	FailOpen   FailMode = iota + 1 // allow
	FailClosed                     // refuse
)

const defaultTimeout = 100 * time.Millisecond

// A Config sets up a Client. FailMode is required.
type Config struct {
	FailMode FailMode
	// Timeout bounds each call, connecting included, whatever the options of go-redis. It is 100 ms by default.
	Timeout time.Duration
	// OnFailure, if set, is given the Failure of each decision that FailMode made. It runs in the caller's goroutine.
	OnFailure func(error)
}

// A Client is safe for concurrent use, and batches best if the whole program shares one. It needs no closing.
type Client struct {
	config   Config
	servers  *servers
	batcher  *batcher
	releaser *releaser
}

// New does not contact the server. The caller still owns rdb, and may use it for other commands.
func New(rdb redis.UniversalClient, config Config) (*Client, error) {
	switch {
	case rdb == nil:
		return nil, errors.New("client: the go-redis client is nil")
	case config.FailMode != FailOpen && config.FailMode != FailClosed:
		return nil, errors.New("client: FailMode must be FailOpen or FailClosed")
	case config.Timeout < 0:
		return nil, errors.New("client: Timeout is negative")
	}
	config.Timeout = cmp.Or(config.Timeout, defaultTimeout)
	servers := newServers(rdb)
	// A call that waits behind a stuck batch keeps most of its time for a connection of its own.
	patience := config.Timeout / 4
	return &Client{
		config:   config,
		servers:  servers,
		batcher:  newBatcher(servers.send, patience),
		releaser: newReleaser(servers, config.Timeout),
	}, nil
}
