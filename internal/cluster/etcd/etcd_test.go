package etcd

import (
	"os"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/cluster/layout"
	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/dev/testkit"
)

func open(t *testing.T, urls ...string) *Store {
	settings := new(config.Settings)
	settings.EtcdURLs, settings.ClusterName = urls, "test"
	s, err := New(settings, time.Second)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

// create waits for etcd, and writes a cluster's first layout.
func create(t *testing.T, s *Store, id string) (state *layout.State) {
	testkit.Eventually(t, func() (err error) {
		state, _, err = s.Write(t.Context(), layout.Unknown(), &layout.Layout{ID: id}, nil)
		return err
	})
	return state
}

func TestANodeOfALostClusterCannotOverwriteTheNext(t *testing.T) {
	t.Parallel()
	etcd := testkit.RunEtcd(t, "http")
	s := open(t, etcd.URL)
	lost := create(t, s, "lost")
	etcd.Kill()
	if err := os.RemoveAll(etcd.Dir); err != nil {
		t.Fatal(err)
	}
	etcd.Start()
	if next := create(t, s, "next"); next.Written != lost.Written {
		t.Fatalf("the revisions are %d and %d, so the test shows nothing", lost.Written, next.Written)
	}
	if after, written, err := s.Write(t.Context(), lost, lost.Next(), nil); err != nil || written || after.ID != "next" {
		t.Errorf("written is %v, and the state %+v: %v", written, after, err)
	}
}

func TestAMemberThatHangsIsLeftAtOnce(t *testing.T) {
	t.Parallel()
	etcd := testkit.RunEtcd(t, "http")
	hanging := testkit.NewProxy(t, etcd.Addr)
	s := open(t, "http://"+hanging.Addr, etcd.URL)
	state := create(t, s, "id")
	s.members.current.member = 0
	watched := s.members.current
	hanging.Stall(true)
	if after, err := s.Read(t.Context()); err != nil || after.ID != state.ID {
		t.Fatalf("the state is %+v: %v", after, err)
	}
	select {
	case <-watched.over:
	default:
		t.Error("a watch would have stayed with that member")
	}
	if member := s.members.current.member; member != 1 {
		t.Errorf("member %d is in use", member)
	}
}
