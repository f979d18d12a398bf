//go:build invariants

package lockorder

import (
	"reflect"
	"sync"
	"testing"
)

func TestOnlyAHigherRankMayBeTaken(t *testing.T) {
	var mailbox Mutex[Mailbox]
	mailbox.Lock()
	for _, r := range []reflect.Type{reflect.TypeFor[Gate](), reflect.TypeFor[Mailbox]()} {
		if take(r) == nil {
			t.Errorf("%v is taken under a mailbox", r)
		}
	}
	Take[Leaf]()
	mailbox.Unlock()
	Drop[Leaf]()
	Take[Gate]()
	Drop[Gate]()
	if drop(reflect.TypeFor[Gate]()) == nil {
		t.Error("the gate is released twice")
	}
}

func TestEachGoroutineHasItsOwnLocks(t *testing.T) {
	Take[Leaf]()
	defer Drop[Leaf]()
	var other sync.WaitGroup
	other.Go(func() {
		if err := take(reflect.TypeFor[Job]()); err != nil {
			t.Error(err)
		}
		Drop[Job]()
	})
	other.Wait()
}
