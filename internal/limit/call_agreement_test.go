package limit

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// binding is the index of the rule that a reply describes.
func binding(rules []Rule, rows []Decision) int {
	candidates := make([]int, len(rules))
	for i := range candidates {
		candidates[i] = i
	}
	prefer := func(wanted func(i int) bool) {
		if slices.ContainsFunc(candidates, wanted) {
			candidates = without(candidates, func(i int) bool { return !wanted(i) })
		}
	}
	prefer(func(i int) bool { return !rules[i].Shadow })
	prefer(func(i int) bool { return rows[i].Limited })
	prefer(func(i int) bool { return rows[i].Limited && rows[i].RetryAfter == Never })
	return slices.MinFunc(candidates, func(a, b int) int {
		if rows[a].Limited {
			return int(rows[b].RetryAfter - rows[a].RetryAfter)
		}
		return int(rows[a].Remaining - rows[b].Remaining)
	})
}

// callLine is CL.LIMIT on the keys 0, 1 and so on, with the options of the first rule's call.
func callLine(rules []Rule, peek bool) string {
	words := []string{fmt.Sprint(len(rules))}
	for i := range rules {
		words = append(words, fmt.Sprint(i))
	}
	for _, r := range rules {
		words = append(words, r.callText())
	}
	words = append(words, fmt.Sprint("ALL MAXWAIT ", rules[0].MaxWait.Milliseconds()))
	if rules[0].HasAt {
		words = append(words, fmt.Sprint("AT ", time.Duration(rules[0].At).Milliseconds()))
	}
	if rules[0].Force {
		words = append(words, "FORCE")
	}
	if peek {
		words = append(words, "PEEK")
	}
	return strings.Join(words, " ")
}

func TestCallsOfManyKeysAgreeWithModel(t *testing.T) {
	forSeeds(t, "call", 60, func(t *testing.T, g traffic) {
		g.options = true
		h := newHost(t)
		var call callModel
		for range 1 + g.IntN(3) {
			a := oneOf(g, algorithms()...)
			call.add(g.rule(a), emptyKeyModel(a))
		}
		var counts countsModel
		for range 60 {
			h.pass(g.pause(oneOf(g, call.rules...), h.tx.Now()).Round(time.Millisecond))
			for i, r := range call.rules {
				if g.IntN(8) == 0 {
					r = g.changed(r)
					r.Shadow = g.IntN(2) == 0
				}
				call.rules[i] = g.call(r, h.tx.Now())
				first, r := call.rules[0], &call.rules[i]
				r.MaxWait, r.Force, r.HasAt, r.At = first.MaxWait, first.Force, first.HasAt, first.At
			}
			peek := g.IntN(6) == 0
			before := h.states(len(call.rules))
			if answer := h.compareCall(&call, peek); !peek {
				for i, state := range h.states(len(call.rules)) {
					if state == before[i] { // then the key is not written, and keeps its expiry
						answer.after[i].keptUntil = call.keys[i].keptUntil
					}
				}
				call.keys = answer.after
				counts.addCall(answer.limited, answer.rows)
			}
			for i, r := range call.rules {
				h.compareKey(fmt.Append(nil, i), r, call.keys[i])
			}
		}
		h.decider.Flush()
		if got := h.decider.Totals.model(); got != counts {
			t.Errorf("the counts are %v, want %v", got, counts)
		}
	})
}

func (h *host) states(keyCount int) (states []string) {
	for i := range keyCount {
		states = append(states, string(h.tx.Get(h.keys.Key(fmt.Append(nil, i))).Text))
	}
	return states
}

func (h *host) compareCall(call *callModel, peek bool) callAnswer {
	line := callLine(call.rules, peek)
	r, err := h.limit(line)
	if err != nil {
		h.t.Fatalf("%s: %v", line, err)
	}
	var rows []Decision
	for _, check := range r.Checks {
		rows = append(rows, check.Decision.seen())
	}
	want := call.decide(h.tx.Now(), rows)
	index := binding(call.rules, want.rows)
	row := want.rows[index]
	verdict := Verdict{want.limited, row.Limit, row.Remaining, want.retry, row.ResetAfter, want.wait, index, r.Verdict.shadowed}
	if !slices.Equal(rows, want.rows) || r.Verdict != verdict {
		h.t.Fatalf("%s at %d\n got %+v %+v\nwant %+v of %d %+v", line, h.tx.Now(), r.Verdict, rows, verdict, index, want.rows)
	}
	return want
}

// compareKey checks a key's expiry, and what CL.INFO tells without the rule.
func (h *host) compareKey(name []byte, r Rule, m keyModel) {
	now, key := h.tx.Now(), h.keys.Key(name)
	expiry := h.tx.Get(key).Expiry * int64(time.Millisecond)
	if m.isNeeded(max(expiry, now)) || expiry != 0 && !m.isNeeded(expiry-int64(time.Millisecond)) {
		h.t.Fatalf("%+v at %d expires at %d", m, now, expiry)
	}
	report, err := h.catalog.Inspect(h.tx, name, key)
	if err != nil || (report == nil) != (expiry == 0) {
		h.t.Fatalf("%+v at %d: %s, %v", m, now, asJSON(report), err)
	}
	if report == nil {
		return
	}
	got := report.sorted().Rules[0]
	if sliding, ok := m.model.(slidingModel); ok && m.matters(now) {
		r, r.Weighted = sliding.last.Rule, false
	} else if r.Algorithm == Fixed || r.Algorithm == Quota {
		r.Algorithm, r.Period = Fixed, 1<<63-1 // so that only the stored window ends it
	}
	want := m.report(r, now, got.ResetAfterMillis)
	told := func(r RuleReport) string {
		r = RuleReport{Spent: r.Spent, ResetAfterMillis: r.ResetAfterMillis, PenaltyRemainingMillis: r.PenaltyRemainingMillis, LastPenaltyMillis: r.LastPenaltyMillis, Leases: r.Leases}
		return asJSON((&Report{Rules: []RuleReport{r}}).sorted())
	}
	if told(got) != told(want) {
		h.t.Fatalf("%+v at %d\n got %s\nwant %s", m, now, told(got), told(want))
	}
}
