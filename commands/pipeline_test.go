package commands

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// A batch parses a run of like requests once, and finds its keys ahead of time. Neither may show.
func TestAPipelineAnswersAsItsRequestsDoOneAtATime(t *testing.T) {
	forms := []string{
		"CL.THROTTLE %s 2 1 60", "CL.THROTTLE %s 3 1 60", "CL.THROTTLE %s 2 1 60 2", "CL.THROTTLE %s 2 1 x", "CL.THROTTLE %s 2",
		"CL.TAKE %s BUCKET 3 60000", "CL.TAKE %s BUCKET 3 60000 PEEK", "CL.TAKE %s BUCKET 1 60000 PENALTY 500 ALL", "CL.TAKE %s BUCKET 0 1",
		"CL.TAKE %s CONCURRENT 1 1000 ID a", "CL.TAKE %s CONCURRENT 1 1000 ID b", "CL.LIMIT 1 %s SLIDING 2 1000 SHADOW",
		"CL.LIMIT 2 %s 7 FIXED 2 1000 FIXED 9 1000", "CL.LIMIT 3 %s FIXED 2 1000", "CL.CHECK %s metered",
		"DEL %s", "BF.ADD %s item", "MULTI%.0s", "EXEC%.0s", "SELECT 1%.0s", "SELECT 0%.0s",
	}
	newClient := func() *testClient {
		c := newLoneClient(t, "--test-clock", "yes")
		usePolicies(t, c.engine, speedPlan)
		c.expect("CL.CLOCK SET 1800000000000", "+OK")
		return c
	}
	piped, single := newClient(), newClient()
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 400 {
		var pipeline []byte
		piped.replies, single.replies = nil, nil
		for range 1 + random.IntN(8) {
			form := forms[random.IntN(len(forms))]
			for range 1 + random.IntN(12) {
				padding := strings.Repeat("k", []int{0, 0, 0, 9, 99}[random.IntN(5)])
				line := fmt.Sprintf(form, fmt.Sprint(padding, random.IntN(12)))
				request := asArray(line)
				if random.IntN(10) == 0 {
					request = []byte(line + "\r\n\r\n")
				}
				pipeline = append(pipeline, request...)
				single.Serve(request)
			}
		}
		consumed, _ := piped.Serve(pipeline[:random.IntN(len(pipeline))])
		piped.Serve(pipeline[consumed:])
		if !bytes.Equal(piped.replies, single.replies) {
			t.Fatalf("round %d: %q\ngave %q\nwant %q", round, pipeline, piped.replies, single.replies)
		}
	}
}
