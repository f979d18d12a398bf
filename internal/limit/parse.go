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
	r.forgetLastParse()
	p := parser{words: args}
	keyCount := int(p.integer("numkeys", 1, maxChecks))
	if keyCount > len(p.words)-p.at {
		p.fail("numkeys is %d, but fewer keys follow", keyCount)
		return p.err
	}
	names := p.words[p.at:][:keyCount]
	p.at += keyCount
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

// ParseOne is Parse for the arguments of CL.TAKE, from the key on.
func (r *Request) ParseOne(args [][]byte) error {
	r.forgetLastParse()
	r.Checks = slices.Grow(r.Checks, 1)[:1]
	check := &r.Checks[0]
	check.Name = args[0]
	p := parser{words: args[1:]}
	p.rule(&check.Rule, check.Name)
	p.requestOptions(r)
	return p.err
}

func (r *Request) forgetLastParse() {
	if len(r.Checks) > 1 {
		clear(r.Checks[1:]) // the next request may be shorter, and Reset would then miss them
	}
	r.Checks, r.Peek = r.Checks[:0], false
}

// Peeks tells, without the work of Parse or ParseOne, whether they would set Peek. It may err
// only about arguments that they refuse.
func Peeks(args [][]byte) bool {
	// Only "MAXWAIT ms" can follow PEEK. No key stands that late, since a rule has three words.
	n := len(args)
	return n > 3 && (words.Is(args[n-1], "peek") || words.Is(args[n-3], "peek"))
}

// A parser reads words. After its first error it reads nothing more.
type parser struct {
	words [][]byte
	at    int // the index of the next word
	err   error
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
	p.at = len(p.words)
}

func (p *parser) hasMore() bool { return p.at < len(p.words) }

// nextIs takes a word of capital letters, which spares it the work of [words.Is].
func (p *parser) nextIs(letters string) bool {
	if !p.hasMore() || len(p.words[p.at]) != len(letters) {
		return false
	}
	const lowerCaseBit = 0x20
	for i, b := range p.words[p.at] {
		if b&^lowerCaseBit != letters[i] {
			return false
		}
	}
	return true
}

func (p *parser) quoteNext() string { return words.Quote(p.words[p.at]) }

// takeOnce passes over a word that may come only once.
func (p *parser) takeOnce(seen bool) {
	if seen {
		p.fail("'%s' is given twice", p.words[p.at])
		return
	}
	p.at++
}

// integer reads a number that errors call name.
func (p *parser) integer(name string, least, most int64) int64 {
	if !p.hasMore() {
		p.fail("%s needs a number", name)
		return least
	}
	n, ok := number.ParseInt(p.words[p.at])
	if !ok || n < least || n > most {
		p.fail("%s must be an integer from %d to %d, not '%s'", name, least, most, p.quoteNext())
		return least
	}
	p.at++
	return n
}

func (p *parser) requestOptions(r *Request) {
	for hasMaxWait := false; p.hasMore(); {
		switch {
		case p.nextIs("MAXWAIT"):
			p.takeOnce(hasMaxWait)
			hasMaxWait = true
			maxWait := millis(p.integer("MAXWAIT", 0, maxMillis))
			for i := range r.Checks {
				r.Checks[i].Rule.MaxWait = maxWait
			}
		case p.nextIs("PEEK"):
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
			p.at++
			return &descriptors[i]
		}
	}
	if !p.hasMore() {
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
	for more := p.hasMore(); more; {
		took := p.takeOption(r, kind.options, &own)
		if !took {
			took = p.takeOption(r, commonOptions, &common)
		}
		more = took && p.hasMore()
	}
	for i := range kind.options {
		switch o := &kind.options[i]; {
		case !o.required || own&(1<<i) != 0:
		case !p.hasMore():
			p.fail("%v needs %s", kind.tag, o.word)
		default:
			p.fail("%v needs %s before '%s'", kind.tag, o.word, p.quoteNext())
		}
	}
}

// takeOption reads one of the options, if it comes next.
func (p *parser) takeOption(r *Rule, options []option, seen *optionSet) bool {
	for i := range options {
		if o := &options[i]; p.nextIs(o.word) {
			p.takeOnce(*seen&(1<<i) != 0)
			*seen |= 1 << i
			var n int64
			if o.operand != "" {
				n = p.integer(o.word, o.least, o.most)
			}
			o.set(r, n)
			return true
		}
	}
	return false
}
