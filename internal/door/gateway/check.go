package gateway

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/internal/subject"
	"github.com/cellserver/cellserver/internal/util/rateheader"
	"github.com/cellserver/cellserver/internal/util/sleep"
)

// longestWait is how long a check may sleep for its turn in a policy's queue.
const longestWait = 10 * time.Second

// A check is the working memory of one request for /check.
type check struct {
	question [1]limit.Question
	text     []byte // the policy's name, and then the key
}

// answerCheck names no key or address in its messages, since a proxy may pass them on to its client.
func (g *Gateway) answerCheck(w http.ResponseWriter, r *http.Request, policyName string) {
	if r.ContentLength != 0 {
		w.Header().Set("Connection", "close") // or the reply would wait for the body, which a proxy may announce and leave out
	}
	policy, settings := g.engine.Policies().Find(policyName), g.settings.Load()
	switch {
	case policy == nil:
		g.check.invalid.Add(1)
		http.Error(w, "There is no such policy.", http.StatusNotFound)
		return
	case policy.NeedsLease():
		g.check.invalid.Add(1)
		http.Error(w, "The policy has a CONCURRENT rule, and a proxy cannot release its lease.", http.StatusBadRequest)
		return
	}
	key, isClear := subjectHeader(r, policy.SubjectHeader)
	if !isClear {
		// No error, which would pass a proxy that fails open.
		g.check.refused.Add(1)
		http.Error(w, "The header "+policy.SubjectHeader+" has several values.", int(settings.RefusalStatus))
		return
	}
	answer, err := g.decideCheck(r, policy, key, settings)
	if err != nil {
		g.noteFailure(&g.check, err, true)
		http.Error(w, "The limit cannot be checked now.", http.StatusServiceUnavailable)
		return
	}
	g.check.countAnswer(answer.Limited)
	if answer.Wait > 0 && g.sleep(r.Context(), answer.Wait) != nil {
		http.Error(w, "The request has left its queue.", http.StatusServiceUnavailable)
		return
	}
	describeLimit(w.Header(), &answer)
	if answer.Limited {
		http.Error(w, "Too Many Requests", int(settings.RefusalStatus))
	}
}

// mayWait is true of a check that can take long, in which time its client may leave.
func (g *Gateway) mayWait(r *http.Request) bool {
	policy := g.engine.Policies().Find(strings.TrimPrefix(r.URL.Path, checkPath))
	return g.forwarder != nil || g.engine.WritesPaused() || policy != nil && policy.HasQueue()
}

// subjectHeader is not clear if the header has several values, since what authenticates it may have read another.
func subjectHeader(r *http.Request, name string) (value string, isClear bool) {
	if name == "Host" {
		return r.Host, true
	}
	values := r.Header[name]
	if len(values) == 0 {
		return "", true
	}
	return values[0], !slices.ContainsFunc(values[1:], func(other string) bool { return other != values[0] })
}

func (g *Gateway) decideCheck(r *http.Request, policy *limit.Policy, key string, settings *config.Settings) (limit.Answer, error) {
	c := g.checks.Get().(*check)
	defer g.checks.Put(c)
	c.text = append(c.text[:0], policy.Name...)
	c.text = subject.AppendEscaped(append(c.text, "gateway:"...), policy.Name, ':')
	if key != "" {
		c.text = subject.AppendKey(c.text, key)
	} else {
		peer, _ := subject.ParseAddr(r.RemoteAddr) // the port is TCP
		c.text = settings.Addresses.AppendClient(append(c.text, subject.AddressLabel...), peer, r.Header[settings.Addresses.Header])
	}
	q := &c.question[0]
	*q = limit.Question{Policy: c.text[:len(policy.Name)], Key: c.text[len(policy.Name):], Cost: 1}
	if g.sleepers.Load() < g.doorman.room/2 { // each holds a connection
		q.Patience = longestWait
	}
	err := g.decide(r.Context(), c.question[:])
	return q.Answer, err
}

func (g *Gateway) sleep(ctx context.Context, length time.Duration) error {
	g.sleepers.Add(1)
	defer g.sleepers.Add(-1)
	return sleep.For(ctx, length)
}

func describeLimit(header http.Header, answer *limit.Answer) {
	if answer.RetryAfter > 0 {
		header.Set(rateheader.RetryAfter, strconv.FormatInt(rateheader.Seconds(answer.RetryAfter), 10))
	}
	if answer.Limit == 0 {
		return
	}
	values := []string{
		strconv.FormatInt(answer.Limit, 10),
		strconv.FormatInt(answer.Remaining, 10),
		strconv.FormatInt(rateheader.Seconds(answer.ResetAfter), 10),
	}
	header[rateheader.Limit], header[rateheader.Remaining], header[rateheader.Reset] = values[:1], values[1:2], values[2:]
}
