// Package httplimit is net/http middleware that limits requests with cellserver: by rules that the program gives, or by
// a policy that the server holds. Every process that uses the same server and rules shares the same limits.
// A Throttle rule works with redis-cell too.
package httplimit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cellserver/cellserver/client"
)

// A Client runs commands. Every go-redis client is one.
type Client interface {
	Process(ctx context.Context, cmd redis.Cmder) error
}

// A FailMode says what happens to a request when the server gives no decision.
type FailMode int

// The zero FailMode is invalid, because neither choice is safe for everyone.
const (
	FailOpen   FailMode = iota + 1 // serve the request
	FailClosed                     // answer 503
)

// Config describes a middleware. It needs a FailMode, and either Rules or a Policy.
type Config struct {
	// Rules are checked together: a request is charged to all of them or to none.
	Rules []Rule
	// Policy checks requests against rules that the server holds.
	Policy *Policy
	// FailMode says what happens when the server cannot be reached or answers with an error,
	// and when a request's keys may lie on different shards of a Ring or slots of a cluster.
	FailMode FailMode
	// OnError, if set, is told of each such failure, each negative cost, and each lease that was lost or
	// could not be released. It is called concurrently.
	OnError func(r *http.Request, err error)
	// WriteRefusal, if set, writes the status and body for a refused request, in place of a plain 429.
	// The headers are set already, and it may change them.
	WriteRefusal func(w http.ResponseWriter, r *http.Request, d client.Decision)
	// PassDecision makes [DecisionFrom] work behind Rules, by giving the handler a copy of the request. A Policy always does.
	PassDecision bool
	// MaxWait lets a request sleep up to this long for the tokens of Bucket rules, instead of being refused.
	MaxWait time.Duration
	// Prefix starts every key. The default is "httplimit:".
	Prefix string

	// TrustedProxies are the only peers whose ForwardedHeader is believed.
	TrustedProxies []netip.Prefix
	// ForwardedHeader is the list of addresses that those proxies set or append to. The default is X-Forwarded-For.
	ForwardedHeader string
	// IPv6Bits is how many leading bits of an IPv6 address identify a client. The default is 64.
	IPv6Bits int
	// NAT64Prefixes are those under which your own translators present IPv4 clients, who then count as their
	// IPv4 address. 64:ff9b::/96 need not be listed.
	NAT64Prefixes []netip.Prefix
}

// New checks the configuration and returns the middleware. It does not contact the server.
func New(rdb Client, config Config) (func(http.Handler) http.Handler, error) {
	m, err := newMiddleware(rdb, config)
	if err != nil {
		return nil, fmt.Errorf("httplimit: %w", err)
	}
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { m.serve(w, r, next) })
	}, nil
}

func newMiddleware(rdb Client, config Config) (*middleware, error) {
	if rdb == nil {
		return nil, errors.New("the client is nil")
	}
	if config.FailMode != FailOpen && config.FailMode != FailClosed {
		return nil, errors.New("FailMode must be FailOpen or FailClosed")
	}
	config.Prefix = cmp.Or(config.Prefix, "httplimit:")
	limiter, err := newLimiter(rdb, config)
	if err != nil {
		return nil, err
	}
	addresses, err := newAddressReader(config)
	if err != nil {
		return nil, err
	}
	m := &middleware{
		limiter:      limiter,
		addresses:    addresses,
		failMode:     config.FailMode,
		onError:      config.OnError,
		writeRefusal: config.WriteRefusal,
		passDecision: config.PassDecision || config.Policy != nil,
	}
	if m.onError == nil {
		m.onError = func(*http.Request, error) {}
	}
	if m.writeRefusal == nil {
		m.writeRefusal = writePlainRefusal
	}
	return m, nil
}

func newLimiter(rdb Client, config Config) (limiter, error) {
	if config.Policy != nil {
		return newPolicyLimiter(rdb, config)
	}
	if err := checkRules(config.Rules, config.MaxWait); err != nil {
		return nil, err
	}
	return &ruleLimiter{rdb: rdb, rules: slices.Clone(config.Rules), maxWait: config.MaxWait, prefix: config.Prefix}, nil
}
