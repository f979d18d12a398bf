//go:build !race

package persistence_test

// effort scales the seeded tests.
const effort = 3
