package celltest_test

import (
	"fmt"
	"runtime"
	"sync"
	"testing"

	"github.com/cellserver/cellserver/celltest"
	"github.com/cellserver/cellserver/internal/dev/testkit"
)

func TestThePolicyFileIsReadFromTheRealDisk(t *testing.T) {
	srv := celltest.Run(t, "--policy-file", "testdata/policies.yaml")
	srv.Freeze()
	conn := testkit.Connect(t, srv.Addr())
	expect(t, conn, "CL.CHECK user free COST requests 60 ID a", "*5\r\n:0\r\n")
	expect(t, conn, "CL.CHECK user free ID b", "*5\r\n:1\r\n")
}

// A doomedTest keeps its fatal message.
type doomedTest struct {
	testing.TB
	message string
}

func (d *doomedTest) Fatalf(format string, args ...any) {
	d.message = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func TestABadFileOfLimitsFailsTheTestAtOnce(t *testing.T) {
	for _, setting := range []string{"policy-file", "ratelimit-config"} {
		doomed := &doomedTest{TB: t}
		var running sync.WaitGroup
		running.Go(func() { celltest.Run(doomed, "--"+setting, "testdata/missing") })
		running.Wait()
		testkit.ExpectParts(t, doomed.message, "celltest: "+setting+": ", "missing: ")
	}
}
