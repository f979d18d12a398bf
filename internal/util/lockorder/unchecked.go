//go:build !invariants

package lockorder

import "sync"

// A Mutex has the rank R.
type Mutex[R any] = sync.Mutex

// An RWMutex has the rank R.
type RWMutex[R any] = sync.RWMutex

// Take notes that the goroutine is about to take a lock that is no [Mutex], or has been handed one.
func Take[R any]() {}

// Drop undoes Take, or notes that a Mutex is being handed to another goroutine.
func Drop[R any]() {}
