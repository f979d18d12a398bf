package main

import (
	"strings"
	"testing"
	"time"

	"github.com/cellserver/cellserver/celltest"
)

func TestInstancesShareOneLimit(t *testing.T) {
	const want = `instance 1: 200 OK, 4 left
instance 2: 200 OK, 3 left
instance 3: 200 OK, 2 left
instance 1: 200 OK, 1 left
instance 2: 200 OK, 0 left
instance 3: 429 Too Many Requests, retry in 12 s
instance 1: 429 Too Many Requests, retry in 12 s
instance 2: 429 Too Many Requests, retry in 12 s
`
	srv := celltest.Run(t)
	srv.Freeze()
	for range 2 {
		var out strings.Builder
		if err := run(&out, srv.Addr()); err != nil || out.String() != want {
			t.Fatalf("error %v, output:\n%s", err, &out)
		}
		srv.FastForward(time.Minute)
	}
}
