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

type middleware struct {
	limiter      limiter
	addresses    *subject.AddressReader
	failMode     FailMode
	onError      func(*http.Request, error)
	writeRefusal func(http.ResponseWriter, *http.Request, client.Decision)
	passDecision bool
}

func (m *middleware) serve(w http.ResponseWriter, r *http.Request, next http.Handler) {
	ctx := r.Context()
	if ctx.Err() != nil {
		writeStatus(w, http.StatusServiceUnavailable)
		return
	}
	v, err := m.limiter.decide(r, clientAddress(m.addresses, r))
	defer m.release(r, v.lease)
	if err != nil {
		m.report(r, err)
		v.Decision = client.Decision{Allowed: m.failMode == FailOpen, Failure: err}
	}
	switch {
	case errors.Is(err, errNegativeCost):
		// Costs come from the request, so failing open here would let a caller choose to go unlimited.
		writeStatus(w, http.StatusBadRequest)
	case v.Allowed:
		m.admit(w, r, v, next)
	case err != nil:
		writeStatus(w, http.StatusServiceUnavailable)
	default:
		v.describeRefusal(w.Header())
		m.writeRefusal(w, r, v.Decision)
	}
}

func (m *middleware) report(r *http.Request, err error) {
	// A client that hung up says nothing about the server. A deadline that passed while waiting for it does.
	hungUp := errors.Is(r.Context().Err(), context.Canceled)
	if !hungUp || errors.Is(err, errNegativeCost) {
		m.onError(r, err)
	}
}

func (m *middleware) admit(w http.ResponseWriter, r *http.Request, v verdict, next http.Handler) {
	ctx := r.Context()
	outer, outerPasses := admissionFrom(ctx)
	if !outerPasses {
		outer.tightest = allowanceIn(w.Header())
	}
	passed := outer.followedBy(v)
	passed.tightest.describe(w.Header())
	if v.Delay > 0 {
		select {
		case <-time.After(v.Delay):
		case <-ctx.Done():
		}
	}
	if ctx.Err() != nil {
		writeStatus(w, http.StatusServiceUnavailable)
		return
	}
	if !m.passDecision && !outerPasses {
		next.ServeHTTP(w, r) // outer middleware may count on seeing what the handler does to this very request
		return
	}
	inner := r.WithContext(context.WithValue(ctx, admissionKey{}, passed))
	defer handBack(r, inner)
	next.ServeHTTP(w, inner)
}

// release reports a lost lease only now. Ending the handler for it would turn an outage, or a CL.RESET, into failed calls.
func (m *middleware) release(r *http.Request, lease *client.Lease) {
	if lease == nil {
		return
	}
	loss := context.Cause(lease.Context())
	err := errors.Join(loss, lease.Release(r.Context()))
	if err != nil {
		m.onError(r, fmt.Errorf("httplimit: %w", err))
	}
}

func writePlainRefusal(w http.ResponseWriter, _ *http.Request, _ client.Decision) {
	writeStatus(w, http.StatusTooManyRequests)
}

func writeStatus(w http.ResponseWriter, status int) { http.Error(w, http.StatusText(status), status) }
