package limit

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
)

// The last call of each is refused. Their values are worked out by hand, and so also check the models.
func TestRetryAfterByExample(t *testing.T) {
	const most = "9223372036854775807"
	for name, c := range map[string]struct {
		calls []string
		want  int64
	}{
		"a debt": {[]string{"BUCKET 1000 60000 COST 1500 FORCE", "BUCKET 1000 60000"}, 30_060},
		"a refund at a slower rate": {[]string{
			"BUCKET 2000000 60000 COST 1000000", "BUCKET 10000 60000 COST -1", "BUCKET 2000000 60000 COST 2000000"}, 30_000},
		"a debt ends with its day": {[]string{"QUOTA 5 DAY TZ Europe/Berlin COST 50 FORCE", "QUOTA 5 DAY TZ Europe/Berlin"}, 15 * 3_600_000},
		"leases of more places than a number holds": {[]string{
			"CONCURRENT 9 1000 ID a COST " + most + " FORCE", "CONCURRENT 9 2000 ID b COST " + most + " FORCE", "CONCURRENT 9 1000 ID c"}, 2000},
		"a lock-out holds without PENALTY": {[]string{"FIXED 1 10", "FIXED 1 10 PENALTY 500", "FIXED 5 10"}, 500},
	} {
		h := newHost(t)
		var d Decision
		for _, call := range c.calls {
			d = h.take(call)
		}
		h.tx.Release()
		if got := WholeMillis(d.RetryAfter); !d.Limited || got != c.want {
			t.Errorf("%s: %+v, want a retry after %d ms", name, d, c.want)
		}
	}
}

func (h *host) wantInfo(part string) {
	h.t.Helper()
	if report, err := h.info(); err != nil || !strings.Contains(asJSON(report), part) {
		h.t.Errorf("%s, %v\nwant %s in it", asJSON(report), err, part)
	}
}

func (h *host) check(c policyCall) policyReply {
	h.t.Helper()
	reply, err := h.policyCall(c)
	if err != nil {
		h.t.Fatalf("%v: %v", c, err)
	}
	return reply
}

// loadRules gives each text a policy of that number, with one rule of the name "r".
func (h *host) loadRules(texts ...string) {
	file := policyFile{}
	for i, text := range texts {
		file[fmt.Sprint(i)] = []plannedRule{{name: "r", text: text}}
	}
	h.load(file)
}

func costing(policy string, cost int64) policyCall {
	return policyCall{policy: policy, id: "a", costs: map[string]int64{"r": cost}}
}

func TestRefundDoesNotAdoptAThrottle(t *testing.T) {
	h := newHost(t)
	h.tx.SetLimiter(h.key(), start+int64(30*time.Second))
	h.take("BUCKET 60000 60000 COST -1")
	h.wantInfo(`{"kind":"THROTTLE","reset_after_ms":29999}`)
	if d := h.take("BUCKET 60 60000"); d.Limited || d.Remaining != 29 {
		t.Errorf("%+v", d)
	}
}

func TestInfoTellsOfAThrottleThatIsLockedOut(t *testing.T) {
	h := newHost(t)
	h.tx.SetLimiter(h.key(), start+int64(30*time.Second))
	h.take("BUCKET 1 1000 PENALTY 5000")
	h.wantInfo(`{"kind":"THROTTLE","remaining":0,"reset_after_ms":30000,"penalty_remaining_ms":5000,"last_penalty_ms":5000}`)
}

func TestRefundLeavesTheNumbersOfTheRuleThatCharged(t *testing.T) {
	h := newHost(t)
	h.take("QUOTA 100 DAY COST 10")
	h.take("QUOTA 5 YEAR COST -1")
	h.wantInfo(`"limit":100,"remaining":91,"spent":9,"reset_after_ms":57600000,"calendar":"DAY TZ UTC"`)

	h.tx.Delete(h.key())
	h.take("CONCURRENT 4 1000 ID a COST 2")
	h.take("CONCURRENT 1 99000 ID a COST -1")
	if lasts, err := h.decider.Renew(h.tx, subjectName, h.key(), []byte("a")); lasts != time.Second {
		t.Errorf("a renewal lasts %v, %v", lasts, err)
	}
}

func TestRuleOfAnotherKindForgetsALockOut(t *testing.T) {
	h := newHost(t)
	h.loadRules("FIXED 1 1s PENALTY 1m", "BUCKET 1 1s PENALTY 1m")
	h.check(costing("0", 2))
	if reply := h.check(costing("1", 1)); reply.limited {
		t.Errorf("%+v", reply)
	}
}

func TestWeightedRuleKeepsAndTellsWhatCounts(t *testing.T) {
	h := newHost(t)
	h.loadRules("SLIDING 100 1s CELLS 1 WEIGHTED", "SLIDING 120 1s CELLS 1 WEIGHTED")
	h.check(costing("0", 100))
	h.pass(1500 * time.Millisecond)
	h.check(costing("0", 50))
	h.wantInfo(`"limit":100,"remaining":0,"spent":100`)
	h.check(costing("1", 0))
	h.wantInfo(`"limit":120,"remaining":20,"spent":100`)
}

func TestNewPlanCutsTheDebtOfAWarmingBucket(t *testing.T) {
	h := newHost(t)
	h.loadRules("BUCKET 10 1s WARMUP 1m", "BUCKET 10 1s CAPACITY 5 WARMUP 1m")
	settling := costing("0", 100)
	settling.settles = true
	h.check(settling)
	h.check(costing("1", 1))
	h.wantInfo(`"limit":5,"remaining":0,"spent":5`)
}

func TestRenewalLeavesTheRateOfACoolingBucket(t *testing.T) {
	h, running := newHost(t), plannedRule{name: "running", text: "CONCURRENT 2 1h"}
	h.load(policyFile{"plain": {{name: "r", text: "BUCKET 60 1m"}}, "warming": {{name: "r", text: "BUCKET 60 1m WARMUP 1s"}, running}})
	h.check(costing("plain", 59))
	h.check(costing("warming", 1))
	h.pass(10 * time.Second)
	h.check(costing("warming", 1))
	h.wantInfo(`"spent":50,"reset_after_ms":50000`)
}

func TestRenewalAnswersTheLatestCheckOfItsID(t *testing.T) {
	h := newHost(t)
	first, second := plannedRule{name: "first", text: "CONCURRENT 2 1h"}, plannedRule{name: "second", text: "CONCURRENT 2 1h"}
	h.load(policyFile{"first": {first}, "second": {second}, "both": {second, first}})
	h.check(policyCall{policy: "first", id: "a"})
	h.pass(time.Second)
	want := h.check(policyCall{policy: "second", id: "a"}).atMillis
	h.pass(time.Second)
	if got := h.check(policyCall{policy: "both", id: "a"}).atMillis; got != want {
		t.Errorf("at_ms is %d, want %d", got, want)
	}
}

func TestLeasesAreBounded(t *testing.T) {
	state := appendState(nil, Concurrent, 2*maxLeases, int64(time.Second))
	for i := range maxLeases - 1 {
		l := lease{endsAt: start + 1, takenAt: start, places: 1, id: fmt.Append(nil, i)}
		state = l.appendTo(state)
	}
	h := newHost(t)
	h.tx.SetString(h.key(), state, h.tx.NowMillis()+1)
	h.take("CONCURRENT 20000 1000 ID last")
	h.take("CONCURRENT 20000 1000 ID last")
	if _, err := h.limit("1 k CONCURRENT 20000 1000 ID more"); err == nil || !strings.Contains(err.Error(), "10000 leases") {
		t.Errorf("one lease too many gets %v", err)
	}
}

func TestFullMemoryFailsOnlyChecksThatMustBeCharged(t *testing.T) {
	for text, want := range map[string]error{"FIXED 5 1s": ErrMemoryFull, "FIXED 5 1s SHADOW": nil, "FIXED 1 1s PENALTY 1m": nil} {
		h := newHost(t)
		h.loadRules(text)
		h.memoryFull = true
		if _, err := h.policyCall(costing("0", 2)); !errors.Is(err, want) || h.tx.Get(h.key()).Exists {
			t.Errorf("%s: %v, want %v and no key", text, err, want)
		}
		h.tx.Release()
	}
}

func TestSubjectHasRoomForAPolicyOverridesAndRetiredRules(t *testing.T) {
	h, file := newHost(t), policyFile{}
	for i := range MaxPolicyRules {
		for _, policy := range []string{"old", "new"} {
			file[policy] = append(file[policy], plannedRule{name: fmt.Sprint(policy, i), text: "FIXED 9 1m"})
		}
		if err := h.override("RULE", fmt.Sprint("own", i), "FIXED 9 1m"); err != nil {
			t.Fatal(err)
		}
	}
	if err := h.override("RULE", "another", "FIXED 9 1m"); err == nil {
		t.Error("one override too many is taken")
	}
	h.load(file)
	h.check(policyCall{policy: "old"})
	h.check(policyCall{policy: "new"})
	rows := h.check(policyCall{policy: "old"}).rows
	if len(rows) != 2*MaxPolicyRules || rows[MaxPolicyRules-1].Remaining != 7 || rows[len(rows)-1].Remaining != 6 {
		t.Errorf("%+v", rows)
	}
}
