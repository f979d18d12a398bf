// Package envoy answers Envoy's rate-limit requests as envoyproxy/ratelimit does.
package envoy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	common "github.com/envoyproxy/go-control-plane/envoy/extensions/common/ratelimit/v3"
	rls "github.com/envoyproxy/go-control-plane/envoy/service/ratelimit/v3"

	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/internal/limit/domains"
)

const (
	// MaxRequestSize leaves room for many copies of the longest header that Envoy takes. A
	// stranger who could make a request too large would pass a proxy that fails open.
	MaxRequestSize = 1 << 20

	maxDescriptors = 1024
	maxEntries     = 64
)

// An Invalid request has charged nothing, and would fail again.
type Invalid string

func (e Invalid) Error() string { return string(e) }

var errNoFiles = errors.New("the server has no ratelimit-config")

// A Service may be used by many goroutines.
type Service struct {
	Settings *config.Store
	// Domains gives nil if there are no files.
	Domains func() *domains.Set
	Decide  func(context.Context, []limit.Question) error

	// UnknownDomainRequests counts the requests that passed because no file has their domain.
	UnknownDomainRequests atomic.Int64
}

// A Call is the memory of one request, which the next can use again.
type Call struct {
	Request  rls.RateLimitRequest
	response rls.RateLimitResponse

	settings *config.Settings
	// matches has one for each descriptor, and questions one for each of those that count.
	matches   []match
	questions []limit.Question
	keys      []byte
	statuses  []status
}

// Answer charges the request's descriptors. After an error that is not Invalid, some may have been charged.
// If what has failed cannot change the overall code, there is a response beside the error. It lasts until Reset.
func (s *Service) Answer(ctx context.Context, c *Call) (*rls.RateLimitResponse, error) {
	if err := validate(&c.Request); err != nil {
		return nil, err
	}
	files := s.Domains()
	if files == nil {
		return nil, errNoFiles
	}
	c.settings = s.Settings.Load()
	domain := files.Domain(c.Request.Domain)
	if domain == nil {
		s.UnknownDomainRequests.Add(1)
	}
	if err := c.match(domain); err != nil {
		return nil, err
	}
	err := s.decide(ctx, c)
	if err != nil && !c.isRefused() && slices.ContainsFunc(c.questions, failureMatters) {
		return nil, err
	}
	c.count()
	return c.respond(), err
}

func validate(request *rls.RateLimitRequest) error {
	isTooLong := func(d *common.RateLimitDescriptor) bool { return len(d.Entries) > maxEntries }
	switch {
	case request.Domain == "":
		return Invalid("the domain is empty")
	case len(request.Descriptors) == 0 || len(request.Descriptors) > maxDescriptors:
		return Invalid(fmt.Sprintf("a request has from 1 to %d descriptors", maxDescriptors))
	case slices.ContainsFunc(request.Descriptors, isTooLong):
		return Invalid(fmt.Sprintf("a descriptor has at most %d entries", maxEntries))
	}
	return nil
}

func failureMatters(q limit.Question) bool { return q.Err != nil && !q.Shadow }

func (s *Service) decide(ctx context.Context, c *Call) error {
	if len(c.questions) == 0 {
		return nil
	}
	if c.settings.ChargeRefusals || len(c.questions) == 1 {
		return s.Decide(ctx, c.questions)
	}
	c.setPeek(true)
	err := s.Decide(ctx, c.questions)
	c.setPeek(false)
	switch {
	case c.isRefused():
		return s.chargeOnlyWhatIsOver(ctx, c)
	case slices.ContainsFunc(c.questions, failureMatters):
		return err
	}
	return s.Decide(ctx, c.questions)
}

func (c *Call) setPeek(peek bool) {
	for i := range c.questions {
		c.questions[i].Peek = peek
	}
}

// chargeOnlyWhatIsOver follows a peek that has refused the request. That stands even if a window ends meanwhile, or the request would pass uncharged.
func (s *Service) chargeOnlyWhatIsOver(ctx context.Context, c *Call) error {
	peeked := slices.Clone(c.questions)
	for i := range peeked {
		if !isLimited(&peeked[i]) {
			c.questions[i].Cost = min(peeked[i].Cost, 0)
		}
	}
	err := s.Decide(ctx, c.questions)
	for i := range peeked {
		if isLimited(&peeked[i]) && !isLimited(&c.questions[i]) {
			c.questions[i] = peeked[i]
		}
	}
	return err
}

// Reset makes the call ready for Decode, unless it has grown too large to be worth keeping.
func (c *Call) Reset() (isWorthKeeping bool) {
	const maxKeptDescriptors, maxKeptKeys = 32, 16 << 10
	if len(c.Request.Descriptors) > maxKeptDescriptors || cap(c.keys) > maxKeptKeys {
		return false
	}
	emptyForDecode(&c.Request)
	clear(c.matches)
	clear(c.questions)
	clear(c.statuses)
	c.matches, c.questions, c.statuses, c.keys = c.matches[:0], c.questions[:0], c.statuses[:0], c.keys[:0]
	c.response = rls.RateLimitResponse{Statuses: c.response.Statuses[:0]}
	return true
}
