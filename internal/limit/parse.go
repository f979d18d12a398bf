package limit

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/internal/util/words"
)

// Parse reads the arguments of CL.LIMIT, from numkeys on, and keeps parts of them.
func (r *Request) Parse(args [][]byte) error {
	if len(r.Checks) > 1 {
		clear(r.Checks[1:]) // this request may be shorter, and Reset would then miss them
	}
	r.Checks, r.Peek = r.Checks[:0], false
	p := parser{words: args}
	keyCount := int(p.integer("numkeys", 1, maxChecks))
	if keyCount > len(p.words) {
		p.fail("numkeys is %d, but fewer keys follow", keyCount)
		return p.err
	}
	names := p.words[:keyCount]
	p.words = p.words[keyCount:]
	r.Checks = slices.Grow(r.Checks, keyCount)[:keyCount]
	for i, name := range names {
		r.Checks[i].Name = name
		if r.repeatsKey(i) {
			p.fail("%w", errRepeatedKey(name))
		}
		p.rule(&r.Checks[i].Rule, name)
	}
	p.requestOptions(r)
	return p.err
}

// Peeks tells, without the work of Parse, whether it would set Peek. It may err
// only about arguments that Parse refuses.
func Peeks(args [][]byte) bool {
	// Only "MAXWAIT ms" can follow PEEK. No key stands that late, since a rule has three words.
	n := len(args)
	return n > 3 && (words.Is(args[n-1], "peek") || words.Is(args[n-3], "peek"))
}

// A parser reads words. After its first error it reads nothing more.
type parser struct {
	words [][]byte
	err   error
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
	p.words = nil
}

func (p *parser) nextIs(word string) bool { return len(p.words) > 0 && words.Is(p.words[0], word) }

func (p *parser) quoteNext() string { return words.Quote(p.words[0]) }

// takeOnce passes over a word that may come only once.
func (p *parser) takeOnce(seen bool) {
	if seen {
		p.fail("'%s' is given twice", p.words[0])
		return
	}
	p.words = p.words[1:]
}

func (p *parser) integer(name string, least, most int64) int64 {
	n, ok := p.takeInteger(least, most)
	if !ok {
		p.failInteger(name, least, most)
	}
	return n
}

func (p *parser) takeInteger(least, most int64) (n int64, ok bool) {
	if len(p.words) > 0 {
		if n, ok := number.ParseInt(p.words[0]); ok && least <= n && n <= most {
			p.words = p.words[1:]
			return n, true
		}
	}
	return least, false
}

func (p *parser) failInteger(name string, least, most int64) {
	if len(p.words) == 0 {
		p.fail("%s needs a number", name)
	} else {
		p.fail("%s must be an integer from %d to %d, not '%s'", name, least, most, p.quoteNext())
	}
}

func (p *parser) requestOptions(r *Request) {
	for hasMaxWait := false; len(p.words) > 0; {
		switch {
		case p.nextIs("maxwait"):
			p.takeOnce(hasMaxWait)
			hasMaxWait = true
			maxWait := millis(p.integer("MAXWAIT", 0, maxMillis))
			for i := range r.Checks {
				r.Checks[i].Rule.MaxWait = maxWait
			}
		case p.nextIs("peek"):
			p.takeOnce(r.Peek)
			r.Peek = true
		case r.Peek || hasMaxWait:
			p.fail("unexpected '%s': rules and their options go before MAXWAIT and PEEK", p.quoteNext())
		default:
			p.fail("unexpected '%s' after the last rule, a %v", p.quoteNext(), r.Checks[len(r.Checks)-1].Rule.Algorithm)
		}
	}
}

func (p *parser) rule(r *Rule, key []byte) {
	kind := p.algorithm(key)
	if kind == nil {
		return
	}
	*r = Rule{Algorithm: kind.tag, Cost: 1}
	r.Count = p.integer("count", 1, math.MaxInt64)
	r.Period = millis(p.integer("period_ms", 1, maxMillis))
	if kind.defaults != nil {
		kind.defaults(r)
	}
	p.ruleOptions(r, kind)
}

func (p *parser) algorithm(key []byte) *descriptor {
	for i := range descriptors {
		if p.nextIs(descriptors[i].word) {
			p.words = p.words[1:]
			return &descriptors[i]
		}
	}
	if len(p.words) == 0 {
		p.fail("key '%s' has no rule", words.Quote(key))
		return nil
	}
	all := algorithmWords()
	p.fail("unexpected '%s': the rule for key '%s' must start with %s or %s",
		p.quoteNext(), words.Quote(key), strings.Join(all[:len(all)-1], ", "), all[len(all)-1])
	return nil
}

// An optionSet has a bit for each option of a list.
type optionSet uint32

func (p *parser) ruleOptions(r *Rule, kind *descriptor) {
	var own, common optionSet
	for more := len(p.words) > 0; more; {
		took := p.takeOption(r, kind.options, &own)
		if !took {
			took = p.takeOption(r, commonOptions, &common)
		}
		more = took && len(p.words) > 0
	}
	for i := range kind.options {
		switch o := &kind.options[i]; {
		case !o.required || own&(1<<i) != 0:
		case len(p.words) == 0:
			p.fail("%v needs %s", kind.tag, strings.ToUpper(o.word))
		default:
			p.fail("%v needs %s before '%s'", kind.tag, strings.ToUpper(o.word), p.quoteNext())
		}
	}
}

// takeOption reads one of the options, if it comes next.
func (p *parser) takeOption(r *Rule, options []option, seen *optionSet) bool {
	for i := range options {
		if o := &options[i]; p.nextIs(o.word) {
			p.takeOnce(*seen&(1<<i) != 0)
			*seen |= 1 << i
			o.set(r, p.operand(o))
			return true
		}
	}
	return false
}

func (p *parser) operand(o *option) int64 {
	if o.operand == "" {
		return 0
	}
	n, ok := p.takeInteger(o.least, o.most)
	if !ok {
		p.failInteger(strings.ToUpper(o.word), o.least, o.most)
	}
	return n
}
