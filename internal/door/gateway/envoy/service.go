// Package envoy answers Envoy's rate-limit requests as envoyproxy/ratelimit does.
package envoy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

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

	calls sync.Pool
}

// A call is the working memory of one request.
type call struct {
	request  *rls.RateLimitRequest
	settings *config.Settings
	// matches has one for each descriptor, and questions one for each of those that count.
	matches   []match
	questions []limit.Question
	keys      []byte
}

// Answer charges the request's descriptors. After an error that is not Invalid, some may have been charged.
// If what has failed cannot change the overall code, there is a response beside the error.
func (s *Service) Answer(ctx context.Context, request *rls.RateLimitRequest) (*rls.RateLimitResponse, error) {
	if err := validate(request); err != nil {
		return nil, err
	}
	files := s.Domains()
	if files == nil {
		return nil, errNoFiles
	}
	c, pooled := s.calls.Get().(*call)
	if !pooled {
		c = new(call)
	}
	defer s.recycle(c)
	c.request, c.settings = request, s.Settings.Load()
	if err := c.match(files.Domain(request.Domain)); err != nil {
		return nil, err
	}
	err := s.decide(ctx, c)
	if err != nil && !c.isRefused() && slices.ContainsFunc(c.questions, failureMatters) {
		return nil, err
	}
	c.count()
	return c.response(), err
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

func (s *Service) decide(ctx context.Context, c *call) error {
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

func (c *call) setPeek(peek bool) {
	for i := range c.questions {
		c.questions[i].Peek = peek
	}
}

// chargeOnlyWhatIsOver follows a peek that has refused the request. That stands even if a window ends meanwhile, or the request would pass uncharged.
func (s *Service) chargeOnlyWhatIsOver(ctx context.Context, c *call) error {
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

func (s *Service) recycle(c *call) {
	const maxKeptKeys = 16 << 10
	if cap(c.keys) > maxKeptKeys {
		return
	}
	clear(c.matches)
	clear(c.questions)
	*c = call{matches: c.matches[:0], questions: c.questions[:0], keys: c.keys[:0]}
	s.calls.Put(c)
}
