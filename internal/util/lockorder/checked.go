//go:build invariants

package lockorder

import (
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/cellserver/cellserver/internal/util/invariants"
)

// A Mutex has the rank R.
type Mutex[R any] struct{ inner sync.Mutex }

// Lock checks the order first, so that a deadlock is reported rather than met.
func (m *Mutex[R]) Lock() {
	Take[R]()
	m.inner.Lock()
}

// TryLock is held to the order too, though it cannot wait.
func (m *Mutex[R]) TryLock() bool {
	locked := m.inner.TryLock()
	if locked {
		Take[R]()
	}
	return locked
}

// Unlock must be called by the goroutine that holds the lock.
func (m *Mutex[R]) Unlock() {
	Drop[R]()
	m.inner.Unlock()
}

// An RWMutex has the rank R. Here its readers exclude each other, which only makes them slower.
type RWMutex[R any] struct{ Mutex[R] }

// RLock is Lock.
func (m *RWMutex[R]) RLock() { m.Lock() }

// RUnlock is Unlock.
func (m *RWMutex[R]) RUnlock() { m.Unlock() }

// Take notes that the goroutine is about to take a lock that is no [Mutex], or has been handed one.
func Take[R any]() {
	if err := take(reflect.TypeFor[R]()); err != nil {
		invariants.Fail("%v", err)
	}
}

// Drop undoes Take, or notes that a Mutex is being handed to another goroutine.
func Drop[R any]() {
	if err := drop(reflect.TypeFor[R]()); err != nil {
		invariants.Fail("%v", err)
	}
}

// held maps each goroutine that holds any lock to their ranks, in ascending order.
var held sync.Map

func heldBy(goroutine uintptr) []reflect.Type {
	entry, _ := held.Load(goroutine)
	ranks, _ := entry.([]reflect.Type)
	return ranks
}

func take(r reflect.Type) error {
	goroutine := currentGoroutine()
	ranks := heldBy(goroutine)
	if len(ranks) > 0 && ranks[len(ranks)-1].Len() >= r.Len() {
		return fmt.Errorf("%v is taken under %v", r, ranks)
	}
	held.Store(goroutine, append(ranks, r))
	return nil
}

func drop(r reflect.Type) error {
	goroutine := currentGoroutine()
	ranks := heldBy(goroutine)
	switch i := slices.Index(ranks, r); {
	case i < 0:
		return fmt.Errorf("%v is released by a goroutine that holds %v", r, ranks)
	case len(ranks) == 1:
		held.Delete(goroutine)
	default:
		held.Store(goroutine, slices.Delete(ranks, i, i+1))
	}
	return nil
}

// currentGoroutine returns the address of the runtime's record of it, on amd64 and arm64. The only
// other name for one is in a stack trace, which makes the tests ten times slower.
// Addresses are reused, so a goroutine that ends holding a lock gets a later one blamed.
func currentGoroutine() uintptr
