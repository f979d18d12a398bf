package httplimit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cellserver/cellserver/client"
)

// A Policy checks each request against a plan in the server's policy file. Name is required.
//
// If the plan has a CONCURRENT rule, the request holds a lease until its handler returns or panics.
type Policy struct {
	// Name says which of the file's policies applies to a request.
	Name func(r *http.Request) string
	// Key says whose limits a request spends, as for a Rule.
	Key func(r *http.Request, addr string) string
	// Costs says what a request spends, by the name of the rule. A rule that is left out costs 1. A request with a
	// negative cost is answered 400. Where the cost is an estimate, the handler corrects it with [Settle].
	Costs func(r *http.Request) map[string]int64
	// HeaderRule names the rule that the headers of an allowed request describe.
	// By default, and in a plan that lacks it, that is the one with the least remaining.
	HeaderRule string
	// Timeout bounds each call to the server, whatever the options of go-redis. It is 100 ms by default.
	Timeout time.Duration
}

type policyLimiter struct {
	server  *client.Client
	policy  Policy
	maxWait time.Duration
	prefix  string
}

func newPolicyLimiter(rdb Client, config Config) (limiter, error) {
	universal, isUniversal := rdb.(redis.UniversalClient)
	switch {
	case len(config.Rules) > 0:
		return nil, errors.New("there are both Rules and a Policy: use a middleware for each")
	case config.Policy.Name == nil:
		return nil, errors.New("the Policy needs a Name")
	case !isUniversal:
		return nil, errors.New("a Policy needs a client that is a redis.UniversalClient")
	}
	if err := checkDuration("MaxWait", config.MaxWait); err != nil {
		return nil, err
	}
	// The middleware applies its own FailMode, to error replies as well as to outages.
	server, err := client.New(universal, client.Config{FailMode: client.FailClosed, Timeout: config.Policy.Timeout})
	if err != nil {
		return nil, err
	}
	return &policyLimiter{server: server, policy: *config.Policy, maxWait: config.MaxWait, prefix: config.Prefix}, nil
}

func (l *policyLimiter) decide(r *http.Request, addr string) (verdict, error) {
	var costs map[string]int64
	if l.policy.Costs != nil {
		costs = l.policy.Costs(r)
	}
	if err := checkCosts(costs); err != nil {
		return verdict{}, err
	}
	// The key leaves out the plan, so that what was spent and any overrides survive a change of plan.
	key := l.prefix + "policy" + subjectOf(r, addr, l.policy.Key)
	options := append(costOptions(costs), client.Hold(), client.MaxWait(affordableWait(r.Context(), l.maxWait)))
	// A lease stops renewing with its context, but a handler may work on after its client has left.
	d, err := l.server.Check(context.WithoutCancel(r.Context()), key, l.policy.Name(r), options...)
	if failure := cmp.Or(err, d.Failure); failure != nil {
		return verdict{bill: new(bill)}, fmt.Errorf("httplimit: %w", failure)
	}
	if !d.Allowed {
		return verdict{Decision: d, described: l.describedIfRefused(d)}, nil
	}
	v := verdict{Decision: d, described: l.describedIfAllowed(d), lease: d.Lease, bill: newBill(l.server, d.Receipt, costs)}
	v.Lease, v.Receipt = nil, nil
	return v, nil
}

// describedIfAllowed passes over a rule that is limited, which in an allowed request is a shadow.
func (l *policyLimiter) describedIfAllowed(d client.Decision) allowance {
	for _, rule := range d.Rules {
		if rule.Name == l.policy.HeaderRule && !rule.Limited {
			return allowance(rule)
		}
	}
	return allowance(d.Binding)
}

// describedIfRefused gives no rule if several could be the one that refused, since the reply does not tell which are shadows.
func (l *policyLimiter) describedIfRefused(d client.Decision) allowance {
	var refusers []allowance
	for _, rule := range d.Rules {
		if !rule.Limited || rule.RetryAfter != d.RetryAfter {
			continue
		}
		if rule.Name == l.policy.HeaderRule {
			return allowance(rule)
		}
		refusers = append(refusers, allowance(rule))
	}
	if len(refusers) != 1 {
		return allowance{}
	}
	return refusers[0]
}

func checkCosts(costs map[string]int64) error {
	for rule, cost := range costs {
		if err := checkCost(rule, cost); err != nil {
			return err
		}
	}
	return nil
}

func costOptions(costs map[string]int64) []client.Option {
	var options []client.Option
	for rule, cost := range costs {
		options = append(options, client.CostOf(rule, cost))
	}
	return options
}
