package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/dev/faultfs"
	"github.com/cellserver/cellserver/internal/limit"
)

// perDay charges one to each key, of so many a day.
func perDay(count int64, keys ...string) (questions []limit.Question) {
	for _, key := range keys {
		questions = append(questions, limit.Question{Key: []byte(key), Limit: count, Period: 24 * time.Hour, Cost: 1})
	}
	return questions
}

func peekAt(questions []limit.Question) []limit.Question {
	for i := range questions {
		questions[i].Peek = true
	}
	return questions
}

func start(t *testing.T, host Host) *Engine {
	e := New(host, NewTable())
	loaded, wait := e.Start(t.Context())
	t.Cleanup(func() { _ = wait() })
	<-loaded
	return e
}

func TestDecideChargesEachKeyByItself(t *testing.T) {
	e := newTestEngine(t)
	e.host.Clock.Freeze()
	for i, step := range []struct {
		questions []limit.Question
		want      string
	}{
		{peekAt(perDay(2, "a")), "false 1 "},
		{perDay(2, "a"), "false 1 "},
		{perDay(2, "a", "a", "b"), "false 0 true 0 false 1 "},
		{perDay(3, "a", "b"), "true 0 false 1 "},
	} {
		err := e.Decide(t.Context(), step.questions)
		var got string
		for _, q := range step.questions {
			got += fmt.Sprintf("%v %d ", q.Answer.Limited, q.Answer.Remaining)
		}
		if err != nil || got != step.want {
			t.Errorf("step %d: %s, %v", i, got, err)
		}
	}
	if s := e.Overview(false); s.Allowed != 4 || s.Refused != 2 || len(s.Top) != 1 || s.Top[0].Key != "a" {
		t.Errorf("counted as %+v", s)
	}
}

func TestDecideIsExactAmongGoroutines(t *testing.T) {
	e := newTestEngine(t)
	e.host.Clock.Freeze()
	var allowed atomic.Int64
	var callers sync.WaitGroup
	for _, keys := range [][]string{{"a", "b"}, {"a"}, {"a", "c", "b"}} {
		callers.Go(func() {
			for range 500 {
				if questions := perDay(1000, keys...); e.Decide(t.Context(), questions) == nil && !questions[0].Answer.Limited {
					allowed.Add(1)
				}
			}
		})
	}
	callers.Wait()
	if allowed.Load() != 1000 {
		t.Errorf("%d allowed", allowed.Load())
	}
}

func TestGatheredCallersEachGetTheirOwnAnswers(t *testing.T) {
	e := newTestEngine(t)
	var callers sync.WaitGroup
	for caller := range int64(2 * mostGathered) {
		callers.Go(func() {
			keys := slices.Repeat([]string{fmt.Sprint(caller)}, 1+int(caller%3))
			for left := 1000 + caller; left > 900; {
				questions := perDay(1000+caller, keys...)
				err := e.Decide(t.Context(), questions)
				for _, q := range questions {
					if left--; err != nil || q.Answer.Remaining != left {
						t.Errorf("caller %d with %d left: %+v", caller, left, q)
						return
					}
				}
			}
		})
	}
	callers.Wait()
}

func TestDecideFailsOnlyTheBadQuestions(t *testing.T) {
	e := newTestEngine(t)
	questions := perDay(1, "good", "negative", "instant", "unknown", "good too")
	questions[1].Limit, questions[2].Period, questions[3].Policy = -1, 0, []byte("none")
	if err := e.Decide(t.Context(), questions); err == nil || !errors.Is(err, questions[1].Err) {
		t.Errorf("got %v", err)
	}
	for _, q := range questions {
		if (q.Err == nil) != strings.HasPrefix(string(q.Key), "good") {
			t.Errorf("%s: %v", q.Key, q.Err)
		}
	}
}

func TestDecideIsAdmittedLikeAClient(t *testing.T) {
	for name, test := range map[string]struct {
		flags        []string
		prepare      func(*Engine)
		charge, peek error
	}{
		"replica":  {flags: []string{"--replicaof", "127.0.0.1 1"}, charge: ErrReadOnly},
		"replicas": {flags: []string{"--min-replicas-to-write", "1"}, charge: ErrNoReplicas},
		"full": {charge: ErrOOM, prepare: func(e *Engine) {
			_ = e.Decide(t.Context(), perDay(1, "old"))
			e.keyspace.SetBounds(config.Memory{MaxMemory: 1})
		}},
		"loading": {prepare: func(e *Engine) { e.phase.Store(loadingData) }, charge: ErrLoading, peek: ErrLoading},
		"stopped": {prepare: func(e *Engine) { _ = e.Stop(StopOptions{}) }, charge: ErrStopped, peek: ErrStopped},
	} {
		e := New(newTestHost(t, test.flags...), NewTable())
		if test.prepare != nil {
			test.prepare(e)
		}
		chargeErr := e.Decide(t.Context(), perDay(1, "a"))
		peekErr := e.Decide(t.Context(), peekAt(perDay(1, "a")))
		if !errors.Is(chargeErr, test.charge) || !errors.Is(peekErr, test.peek) {
			t.Errorf("%s: a charge gets %v, and a peek %v", name, chargeErr, peekErr)
		}
	}
}

func TestDecideAllowsNothingThatTheLogDidNotTake(t *testing.T) {
	host := newTestHost(t, "--appendonly", "yes")
	files := faultfs.New(host.Settings.Load().Dir)
	host.Files = files
	e := start(t, host)
	var written atomic.Bool
	files.SetHook(func(op faultfs.Op) error {
		if op.Kind != faultfs.Write {
			return nil
		}
		if written.Load() {
			return syscall.ENOSPC
		}
		written.Store(true)
		return nil
	})
	if err := e.Decide(t.Context(), perDay(5, "a")); err != nil || !written.Load() {
		t.Errorf("got %v, and written is %v", err, written.Load())
	}
	for range 2 {
		if err := e.Decide(t.Context(), perDay(5, "a")); err == nil || !strings.HasPrefix(err.Error(), "MISCONF") {
			t.Errorf("on a full disk: %v", err)
		}
	}
	if err := e.Decide(t.Context(), peekAt(perDay(5, "a"))); err != nil {
		t.Errorf("a peek: %v", err)
	}
	if failed := e.FailedDecisions(); failed["misconf"] != 2 {
		t.Errorf("counted as %v", failed)
	}
}

func TestDecideWaitsOutAPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e, began := newTestEngine(t), time.Now()
		operator := &Call{Engine: e, Tx: e.keyspace.NewTx()}
		operator.Tx.Exclusively(func() { operator.Pause(PauseWrites, LongestHold+2*time.Second) })
		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		for i, step := range []struct {
			ctx       context.Context
			questions []limit.Question
			err       error
			ends      time.Duration
		}{
			{t.Context(), peekAt(perDay(5, "a")), nil, 0},
			{impatient, perDay(5, "a"), errHeldTooLong, time.Second},
			{t.Context(), perDay(5, "a", "b"), errHeldTooLong, LongestHold + time.Second},
			{t.Context(), perDay(5, "a"), nil, LongestHold + 2*time.Second},
		} {
			err := e.Decide(step.ctx, step.questions)
			if !errors.Is(err, step.err) || time.Since(began) != step.ends || err == nil && step.questions[0].Answer.Remaining != 4 {
				t.Errorf("step %d: %+v, %v after %v", i, step.questions[0].Answer, err, time.Since(began))
			}
		}
	})
}
