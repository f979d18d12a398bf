package httplimit

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/cellserver/cellserver/client"
	"github.com/cellserver/cellserver/internal/subject"
)

// A limiter charges a request from the client at addr, or says why not.
type limiter interface {
	decide(r *http.Request, addr string) (verdict, error)
}

// A verdict keeps the lease and the receipt out of the Decision, which handlers get to see.
type verdict struct {
	client.Decision
	described allowance
	lease     *client.Lease
	bill      *bill // only from a policy, and also with an error
}

func subjectOf(r *http.Request, addr string, keyOf func(*http.Request, string) string) string {
	if keyOf != nil {
		if key := keyOf(r, addr); key != "" {
			return string(subject.AppendKey(nil, key))
		}
	}
	return subject.AddressLabel + addr
}

var errNegativeCost = errors.New("negative cost")

func checkCost(rule string, cost int64) error {
	if cost < 0 {
		return fmt.Errorf("httplimit: rule %q: %w %d", rule, errNegativeCost, cost)
	}
	return nil
}

// affordableWait cuts maxWait to the deadline, since a refusal now is better than a charge and a timeout.
func affordableWait(ctx context.Context, maxWait time.Duration) time.Duration {
	if deadline, ok := ctx.Deadline(); ok {
		return max(min(maxWait, time.Until(deadline)), 0)
	}
	return maxWait
}
