// Package invariants switches on the checks that cost too much for a release:
// build or test with -tags invariants. Guard each with Enabled, so that the
// compiler drops it otherwise.
package invariants

import (
	"fmt"
	"os"
	"runtime/debug"
)

// Fail ends the process. A panic would not do, since the engine survives those.
func Fail(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "an invariant is broken: %s\n%s", fmt.Sprintf(format, args...), debug.Stack())
	os.Exit(2)
}
