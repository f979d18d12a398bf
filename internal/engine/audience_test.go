package engine

import (
	"math/rand/v2"
	"testing"
)

func TestAnAudienceHasEachSessionThatJoinedOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	sessions := make([]Session, 5)
	var topics sessionsByName
	joined := map[*Session]bool{}
	for step := range 2000 {
		s := &sessions[random.IntN(len(sessions))]
		if random.IntN(2) == 0 {
			topics.add("news", s)
			joined[s] = true
		} else {
			topics.remove("news", s)
			delete(joined, s)
		}
		got, isListed := topics["news"]
		if len(got.sessions) != len(joined) || isListed != (len(joined) > 0) {
			t.Fatalf("step %d: %d sessions, listed %v; want %d", step, len(got.sessions), isListed, len(joined))
		}
		for place, member := range got.sessions {
			if !joined[member] || got.places[member] != place {
				t.Fatalf("step %d: place %d holds a session that left, or that is there twice", step, place)
			}
		}
	}
}
