// Package example lets an Example function, which is given no *testing.T, run a server with celltest.
package example

import (
	"fmt"
	"io"
	"os"
	"slices"
	"testing"
)

// A T is the part of a test that celltest uses. Its failures are printed, which fails the example.
type T struct {
	testing.TB
	cleanups []func()
}

// End does what the end of a test does.
func (t *T) End() {
	for _, cleanup := range slices.Backward(t.cleanups) {
		cleanup()
	}
}

// Cleanup leaves work for End.
func (t *T) Cleanup(cleanup func()) { t.cleanups = append(t.cleanups, cleanup) }

// Helper has no effect.
func (*T) Helper() {}

// Output is not part of the example's output.
func (*T) Output() io.Writer { return os.Stderr }

// Errorf prints a failure.
func (*T) Errorf(format string, args ...any) { fmt.Println(fmt.Sprintf(format, args...)) }

// Fatalf panics.
func (*T) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }
