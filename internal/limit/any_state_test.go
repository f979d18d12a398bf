package limit

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/cellserver/cellserver/keyspace"
)

// survivesState checks that any bytes get an error or a sound answer, from every entry point.
func survivesState(h *host, state []byte, seed uint64) {
	g := traffic{Rand: rand.New(rand.NewPCG(seed, 0)), extreme: true, options: true}
	for _, a := range algorithms() {
		survivesRule(h.t, g, g.anyRule(a), state)
	}
	h.setClock(oneOf(g, start, start, start+2e9, 1, g.Int64N(8e18)))
	HoldsOverride(state, h.tx.NowMillis())
	for _, command := range commandsOnKey(h, g) {
		h.tx.SetString(h.key(), state, keyspace.NoExpiry)
		report, unreadable := h.info()
		if unreadable == nil && !report.isSound() {
			h.t.Fatalf("%q at %d: %s", state, h.tx.Now(), asJSON(report))
		}
		sound, err := command.run()
		after := bytes.Clone(h.tx.Get(h.key()).Text)
		if err == nil && !sound || err != nil && !bytes.Equal(after, state) {
			h.t.Fatalf("%s on %q at %d left %q: %v", command.name, state, h.tx.Now(), after, err)
		}
		if _, err := h.info(); err != nil && unreadable == nil {
			h.t.Fatalf("%s on %q at %d wrote %q: %v", command.name, state, h.tx.Now(), after, err)
		}
	}
}

func survivesRule(t testing.TB, g traffic, r Rule, state []byte) {
	now := oneOf(g, start, start+2e9, 1, math.MaxInt64-1, g.Int64())
	r = g.call(r, min(now, start))
	next, d, err := r.decided([]byte("dst"), state, now)
	written, kept := bytes.CutPrefix(next, []byte("dst"))
	sound := kept && (len(written) > 0) == (d.Expiry != 0)
	if err == nil {
		sound = sound && d.isSound() && d.Limit == r.limit() && (d.Expiry == 0 || d.Expiry > now && d.Limited == d.Penalized) &&
			(r.Cost > 0 && !r.Force || !d.Limited) && (r.HasAt && r.Cost > d.Limit || (d.RetryAfter > 0) == (d.Limited && r.Cost <= d.Limit))
	}
	if !sound {
		t.Fatalf("%+v on %q at %d: %+v, %q, %v", r, state, now, d, next, err)
	}
	if _, _, err := r.decided(nil, written, now); len(written) > 0 && err != nil && !errors.Is(err, ErrOverflow) {
		t.Fatalf("%+v on %q at %d wrote %q: %v", r, state, now, written, err)
	}
}

func (d Decision) isSound() bool {
	retry := d.RetryAfter == Never || d.Limited && d.RetryAfter > 0
	return retry && 0 <= d.Remaining && d.Remaining <= d.Limit && d.ResetAfter >= 0 && d.Wait >= 0
}

func (r *Report) isSound() bool {
	isNegative := func(n *int64) bool { return n != nil && *n < 0 }
	for _, rule := range r.Rules {
		numbers := []*int64{&rule.Limit, rule.Remaining, rule.Spent, &rule.ResetAfterMillis, &rule.PeriodMillis, rule.WarmthMillis, rule.PenaltyRemainingMillis}
		for _, l := range rule.Leases {
			numbers = append(numbers, &l.Cost, &l.AgeMillis, &l.ExpiresAfterMillis)
		}
		if rule.Kind == "" || slices.ContainsFunc(numbers, isNegative) {
			return false
		}
	}
	return !slices.ContainsFunc(r.Overrides, func(o OverrideReport) bool { return o.Kind == "" || o.ExpiresAfterMillis < -1 })
}

// everyKind is a policy with a rule of each kind, named by its word.
func everyKind() policyFile {
	var rules []plannedRule
	for _, text := range []string{"BUCKET 5 1s WARMUP 1s", "LEAKY 5 1s QUEUE 2", "FIXED 5 1s PENALTY 1s UPTO 1m",
		"SLIDING 5 1s WEIGHTED", "QUOTA 5 MONTH TZ Europe/Berlin SHADOW", "CONCURRENT 2 1m PENALTY 1s"} {
		rules = append(rules, plannedRule{name: string(fields(text)[0]), text: text})
	}
	return policyFile{"all": rules}
}

type command struct {
	name string
	run  func() (sound bool, err error)
}

// commandsOnKey are those that read a key's state and may write it.
func commandsOnKey(h *host, g traffic) []command {
	d, id := &h.decider, g.leaseID()
	policy := func(settles bool) (bool, error) {
		kind := oneOf(g, algorithms()...)
		costs := map[string]int64{kind.String(): g.costOrRefund(g.rule(kind))}
		reply, err := h.policyCall(policyCall{policy: "all", id: string(id), costs: costs, settles: settles, atMillis: h.tx.NowMillis()})
		unsound := func(d Decision) bool { return !d.isSound() }
		return !slices.ContainsFunc(reply.rows, unsound) && reply.retryMillis >= -1 && reply.waitMillis >= 0 && reply.atMillis >= 0, err
	}
	return []command{
		{"CL.CHECK", func() (bool, error) { return policy(false) }},
		{"CL.SETTLE", func() (bool, error) { return policy(true) }},
		{"CL.OVERRIDE", func() (bool, error) { return true, h.override("RULE", "FIXED", "FIXED 1 1d") }},
		{"CL.LIMIT", func() (bool, error) {
			rule := g.call(g.anyRule(oneOf(g, algorithms()...)), start)
			r, err := h.limit("2 k other " + rule.callText() + " FIXED 1 1 COST " + oneOf(g, "0", "2") + " ALL")
			return err == nil && r.Checks[0].Decision.isSound(), err
		}},
		{"CL.OVERRIDE CLEAR", func() (bool, error) {
			removed, err := d.ClearOverrides(h.tx, subjectName, h.key(), nil)
			return removed <= maxOverrides, err
		}},
		{"CL.RENEW", func() (bool, error) {
			lasts, err := d.Renew(h.tx, subjectName, h.key(), id)
			return lasts >= 0, err
		}},
		{"CL.RELEASE", func() (bool, error) {
			_, err := d.Release(h.tx, subjectName, h.key(), id)
			lasts, _ := d.Renew(h.tx, subjectName, h.key(), id)
			return lasts == 0, err
		}},
		{"CL.RESET", func() (bool, error) {
			_, err := d.Reset(h.tx, subjectName, h.key(), nil)
			again, _ := d.Reset(h.tx, subjectName, h.key(), nil)
			return !again, err
		}},
	}
}

func (g traffic) anyNumbers(count int) []int64 {
	numbers := make([]int64, count)
	for i := range numbers {
		numbers[i] = oneOf(g, 0, g.upTo(10, math.MaxInt64), g.upTo(10, math.MaxInt64), start+g.Int64N(4e9), int64(g.millis(5000)))
	}
	return numbers
}

// anyState has the layout of a letter, more often than not, and any numbers.
func (g traffic) anyState(letter Algorithm) []byte {
	switch letter {
	case Quota:
		return append(appendState(nil, letter, g.anyNumbers(4)...), "DAY TZ UTC"...)
	case Concurrent:
		state := appendState(nil, letter, g.anyNumbers(2)...)
		ends := slices.Sorted(slices.Values(g.anyNumbers(g.IntN(5))))
		for _, end := range ends {
			state = appendText(appendNumbers(state, end, min(end, g.anyNumbers(1)[0]), g.upTo(3, math.MaxInt64)), g.leaseID())
		}
		return state
	case penalized:
		own := oneOf(g, nil, strconv.AppendInt(nil, start+g.Int64N(4e9), 10), g.anyState(oneOf(g, algorithms()...)), g.anyState(g.anyLetter()))
		return append(appendState(nil, letter, g.anyNumbers(3)...), own...)
	case subjectTag:
		return g.anySubject()
	}
	return appendState(nil, letter, g.anyNumbers(oneOf(g, 3, 4, 7, g.IntN(10)))...)
}

func (g traffic) anyLetter() Algorithm {
	return oneOf(g, append(algorithms(), penalized, subjectTag)...)
}

func (g traffic) anySubject() []byte {
	expiry := func() int64 {
		return oneOf(g, 0, time.Duration(start+9e9).Milliseconds(), g.upTo(10, math.MaxInt64), math.MaxInt64)
	}
	text := func(a Algorithm) []byte {
		r := g.anyRule(a)
		return []byte(oneOf(g, r.text(), r.text(), r.text(), everyKind()["all"][slices.Index(algorithms(), a)].text))
	}
	var s subject
	for range g.IntN(2) * g.IntN(4) {
		a := oneOf(g, algorithms()...)
		s.overrides = append(s.overrides, override{overrideKind(1 + g.IntN(4)), expiry(), []byte(oneOf(g, a.String(), "all")), text(a)})
	}
	for range g.IntN(3) {
		a := oneOf(g, algorithms()...)
		state := g.anyState(oneOf(g, a, a, a, penalized, oneOf(g, algorithms()...)))
		s.accounts = append(s.accounts, account{[]byte(a.String()), text(a), g.IntN(4) == 0, state, expiry()})
	}
	return s.appendTo(nil)
}

// spoiled has a byte changed, or is cut short.
func (g traffic) spoiled(state []byte) []byte {
	at := g.IntN(len(state))
	if g.IntN(2) == 0 {
		return state[:at]
	}
	state[at] = byte(g.IntN(256))
	return state
}

func TestStatesOfAnyNumbers(t *testing.T) {
	forSeeds(t, "state", 6, func(t *testing.T, g traffic) {
		g.extreme, g.options = true, true
		h := newHost(t)
		h.load(everyKind())
		for range 500 {
			state := g.anyState(oneOf(g, subjectTag, g.anyLetter(), g.anyLetter()))
			if g.IntN(5) == 0 {
				state = g.spoiled(state)
			}
			survivesState(h, state, g.Uint64())
		}
	})
}

func FuzzState(f *testing.F) {
	for i, fixture := range fixtures() {
		f.Add([]byte(fixture.state), uint64(i))
	}
	f.Add([]byte("1800000005000000000"), uint64(0))
	g := traffic{Rand: rand.New(rand.NewPCG(0, 0))}
	for _, letter := range slices.Repeat([]Algorithm{Quota, Concurrent, penalized, subjectTag}, 4) {
		f.Add(g.anyState(letter), g.Uint64())
	}
	f.Fuzz(func(t *testing.T, state []byte, seed uint64) {
		h := newHost(t)
		h.load(everyKind())
		survivesState(h, state, seed)
	})
}
