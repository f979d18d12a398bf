package gcra_test

import (
	"fmt"
	"log"
	"time"

	"github.com/cellserver/cellserver/gcra"
)

func ExampleThrottle() {
	rule := gcra.Rule{MaxBurst: 1, Count: 1, PeriodSeconds: 10} // one request every 10 s, two at once
	var state int64
	for _, second := range []int64{0, 0, 4, 10} {
		now := second * int64(time.Second)
		decision, err := gcra.Throttle(state, now, rule, 1)
		if err != nil {
			log.Fatal(err)
		}
		if decision.Limited {
			fmt.Println("refused, retry in", decision.RetryAfter)
			continue
		}
		state = now + int64(decision.ResetAfter)
		fmt.Println("allowed,", decision.Remaining, "left")
	}
	// Output:
	// allowed, 1 left
	// allowed, 0 left
	// refused, retry in 6s
	// allowed, 0 left
}
