// Package reuse helps to use memory again.
package reuse

// Empty keeps a slice's memory, but lets go of what its elements point to.
func Empty[S ~[]E, E any](s *S) {
	if len(*s) > 0 {
		clear(*s)
		*s = (*s)[:0]
	}
}
