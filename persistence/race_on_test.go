//go:build race

package persistence_test

// effort scales the seeded tests, which the race detector makes several times slower.
const effort = 1
