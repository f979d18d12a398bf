package persistence_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/faultfs"
)

var rounds = flag.Uint64("rounds", 1, "how many workloads TestCrashAtEveryOperation runs of each kind")

func TestCrashAtEveryOperation(t *testing.T) {
	const steps = 20 * effort
	var seed uint64
	for range *rounds {
		for _, policy := range []string{"always", "everysec", "no"} {
			for _, faulty := range []bool{false, true} {
				seed++
				seed := seed
				t.Run(fmt.Sprintf("seed=%d,%s,faulty=%t", seed, policy, faulty), func(t *testing.T) {
					t.Parallel()
					random := rand.New(rand.NewPCG(seed, 1))
					for _, c := range recordHistory(t, seed, policy, faulty, steps) {
						c.check(t, random, random.IntN(25) == 0)
					}
				})
			}
		}
	}
}

// check recovers from a kill and from power cuts and, if asked, from crashes during those recoveries.
func (c crash) check(t *testing.T, random *rand.Rand, again bool) {
	images := []crash{c}
	for _, seed := range []uint64{0, random.Uint64()} {
		images = append(images, crash{fmt.Sprint(c.moment, ", power cut ", seed), c.files.PowerCut(seed), c.now, c.afterCut, c.afterCut})
	}
	crashing := random.IntN(len(images))
	for i, image := range images {
		for _, second := range image.recover(t, random.IntN(4) > 0, again && i == crashing) {
			second.check(t, random, false)
		}
	}
}

// recover starts a server on the files, and returns the moments of its load if they are wanted.
func (c crash) recover(t *testing.T, logOn, wanted bool) (crashes []crash) {
	c.moment += ", recovery with appendonly " + yesOrNo(logOn)
	c.files.SetHook(func(op faultfs.Op) error {
		if wanted && op.Kind != faultfs.Read {
			crashes = append(crashes, crash{fmt.Sprint(c.moment, ", before ", op), c.files.Kill(), c.now, c.afterKill, c.afterCut})
		}
		return nil
	})
	s := launch(t, c.files, c.now, "--appendonly", yesOrNo(logOn), "--appendfsync", "always")
	defer s.discard()
	if err := s.awaitLoad(); err != nil {
		t.Fatalf("%s: %v", c.moment, err)
	}
	c.files.SetHook(nil)
	if got := s.read(); c.afterKill.find(got, c.now) < 0 {
		t.Fatalf("%s: not a promised state; against the oldest:%s", c.moment, got.differences(c.afterKill[0].at(c.now)))
	}
	if logOn {
		s.expect("SET later 1", "+OK")
		after := launch(t, c.files.PowerCut(0), c.now)
		defer after.discard()
		if err := after.awaitLoad(); err != nil {
			t.Fatalf("%s, one write, power cut: %v", c.moment, err)
		}
		if differences := after.read().differences(s.read()); differences != "" {
			t.Fatalf("%s, one write, power cut:%s", c.moment, differences)
		}
	}
	return crashes
}
