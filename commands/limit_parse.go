package commands

import (
	"bytes"
	"math"
	"slices"
	"time"

	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/internal/util/number"
)

const (
	maxLimitKeys = 256
	defaultCells = 10
)

// A limitParser reads CL.LIMIT's words. After its first error it reads nothing more.
type limitParser struct {
	words [][]byte
	err   error
}

func (p *limitParser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = errorf(format, args...)
	}
	p.words = nil
}

// take reads the next word if it is the given one.
func (p *limitParser) take(word string) bool {
	if len(p.words) == 0 || !is(p.words[0], word) {
		return false
	}
	p.words = p.words[1:]
	return true
}

// option is take for a word that may come only once.
func (p *limitParser) option(word string, seen *bool) bool {
	return len(p.words) > 0 && len(p.words[0]) == len(word) && p.takeOnce(word, seen)
}

func (p *limitParser) takeOnce(word string, seen *bool) bool {
	if *seen && is(p.words[0], word) {
		p.fail("ERR '%s' is given twice", p.words[0])
	}
	taken := p.take(word)
	*seen = *seen || taken
	return taken
}

func (p *limitParser) integer(name string, least, most int64) int64 {
	if len(p.words) > 0 {
		if n, ok := number.ParseInt(p.words[0]); ok && least <= n && n <= most {
			p.words = p.words[1:]
			return n
		}
	}
	p.failInteger(name, least, most)
	return least
}

func (p *limitParser) failInteger(name string, least, most int64) {
	if len(p.words) == 0 {
		p.fail("ERR %s needs a number", name)
	} else {
		p.fail("ERR %s must be an integer from %d to %d, not '%s'", name, least, most, quoted(p.words[0], maxQuoted))
	}
}

func (p *limitParser) millis(name string, least int64) time.Duration {
	return time.Duration(p.integer(name, least, limit.MaxDuration.Milliseconds())) * time.Millisecond
}

// parse fills the checks with the request's rules.
func (work *limitWork) parse(args [][]byte) (peek bool, err error) {
	p := limitParser{words: args[1:]}
	keyCount := int(p.integer("numkeys", 1, maxLimitKeys))
	if keyCount > len(p.words) {
		p.fail("ERR numkeys is %d, but fewer keys follow", keyCount)
		return false, p.err
	}
	keys := p.words[:keyCount]
	p.words = p.words[keyCount:]
	work.checks = slices.Grow(work.checks[:0], keyCount)[:keyCount]
	for i, key := range keys {
		if slices.ContainsFunc(keys[:i], func(other []byte) bool { return bytes.Equal(key, other) }) {
			p.fail("ERR key '%s' is given twice", quoted(key, maxQuoted))
		}
		p.rule(&work.checks[i].rule, key)
	}
	for hasMaxWait := false; len(p.words) > 0; {
		switch {
		case p.option("maxwait", &hasMaxWait):
			maxWait := p.millis("MAXWAIT", 0)
			for i := range work.checks {
				work.checks[i].rule.MaxWait = maxWait
			}
		case p.option("peek", &peek):
		case p.err == nil && (peek || hasMaxWait):
			p.fail("ERR unexpected '%s': rules and their options go before MAXWAIT and PEEK", quoted(p.words[0], maxQuoted))
		case p.err == nil:
			p.fail("ERR unexpected '%s' after the last rule, a %v", quoted(p.words[0], maxQuoted), work.checks[keyCount-1].rule.Algorithm)
		}
	}
	return peek, p.err
}

func (p *limitParser) rule(r *limit.Rule, key []byte) {
	*r = limit.Rule{Cost: 1, Cells: defaultCells}
	switch {
	case p.take("bucket"):
		r.Algorithm = limit.Bucket
	case p.take("sliding"):
		r.Algorithm = limit.Sliding
	case p.take("fixed"):
		r.Algorithm = limit.Fixed
	case p.take("leaky"):
		r.Algorithm = limit.Leaky
	case len(p.words) == 0:
		p.fail("ERR key '%s' has no rule", quoted(key, maxQuoted))
	default:
		p.fail("ERR unexpected '%s': the rule for key '%s' must start with BUCKET, LEAKY, FIXED or SLIDING",
			quoted(p.words[0], maxQuoted), quoted(key, maxQuoted))
	}
	r.Count = p.integer("count", 1, math.MaxInt64)
	r.Period, r.Capacity = p.millis("period_ms", 1), r.Count
	p.ruleOptions(r)
}

func (p *limitParser) ruleOptions(r *limit.Rule) {
	var seen struct{ cost, capacity, warmup, queue, cells bool }
	for more := true; more && len(p.words) > 0; {
		switch a := r.Algorithm; {
		case p.option("cost", &seen.cost):
			r.Cost = p.integer("COST", math.MinInt64, math.MaxInt64)
		case a == limit.Bucket && p.option("capacity", &seen.capacity):
			r.Capacity = p.integer("CAPACITY", 1, math.MaxInt64)
		case a == limit.Bucket && p.option("warmup", &seen.warmup):
			r.Warmup = p.millis("WARMUP", 1)
		case a == limit.Leaky && p.option("queue", &seen.queue):
			r.Capacity = p.integer("QUEUE", 0, math.MaxInt64-1) + 1
		case a == limit.Sliding && p.option("cells", &seen.cells):
			r.Cells = int(p.integer("CELLS", 1, limit.MaxCells))
		case a == limit.Sliding && p.option("weighted", &r.Weighted):
		default:
			more = false
		}
	}
	switch {
	case r.Algorithm != limit.Leaky || seen.queue:
	case len(p.words) == 0:
		p.fail("ERR LEAKY needs QUEUE")
	default:
		p.fail("ERR LEAKY needs QUEUE before '%s'", quoted(p.words[0], maxQuoted))
	}
}
