// Package compat_test checks the server from outside: against recorded
// transcripts, a live Redis, client libraries and a sequential model.
// docs/compatibility-suite.md describes how to run and extend it.
package compat_test

import (
	"flag"
	"fmt"
	"os"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

var (
	addrFlag      = flag.String("addr", "", "only replay the transcripts, against the empty server at `HOST:PORT`")
	recordFlag    = flag.String("record", "", "only rewrite the replies in the transcript `NAME.txt` from a live Redis")
	seedFlag      = flag.Uint64("seed", 1, "the first seed of the random sequences")
	sequencesFlag = flag.Uint64("sequences", 12, "how many random sequences to run for each family and protocol")
)

func TestMain(m *testing.M) {
	flag.Parse()
	switch {
	case *addrFlag != "":
		runOnly("TestTranscriptsAtAddr")
	case *recordFlag != "":
		runOnly("TestRecordTranscript")
	default:
		if _, err := testkit.FindRedis(); err != nil {
			fmt.Println("The live comparison cannot run:", err)
		}
	}
	os.Exit(m.Run())
}

func runOnly(test string) {
	if err := flag.Set("test.run", "^"+test+"$"); err != nil {
		panic(err)
	}
}

// protocols are the versions of RESP.
func protocols() []int { return []int{2, 3} }

func inBothProtocols(t *testing.T, test func(t *testing.T, protocol int)) {
	t.Helper()
	for _, protocol := range protocols() {
		t.Run(fmt.Sprintf("RESP%d", protocol), func(t *testing.T) { test(t, protocol) })
	}
}

func connect(t *testing.T, addr string, protocol int) testkit.Conn {
	t.Helper()
	conn := testkit.Connect(t, addr)
	if protocol == 3 {
		conn.Must("HELLO", "3")
	}
	return conn
}
