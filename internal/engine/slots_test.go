package engine

import (
	"testing"

	"github.com/cellserver/cellserver/internal/cluster/layout"
	"github.com/cellserver/cellserver/internal/slot"
)

func TestANodeThatIsLoadingStillSendsClientsOn(t *testing.T) {
	table := NewTable()
	table.Add(keyRow("read", ReadOnly, (*Call).OK), "test")
	e := New(newTestHost(t, "--cluster-etcd", "http://127.0.0.1:1"), table)
	other := layout.Node{ID: "other", Place: layout.Place{IP: "192.0.2.1", Port: 7000}}
	l := &layout.Layout{Nodes: []layout.Node{other}, Shards: []layout.Shard{{Slots: slot.All(), Primary: other.Process()}}}
	e.Assume(&layout.View{State: &layout.State{Layout: l}}, nil)
	e.setReloading(true)
	conn := new(testConn)
	e.NewSession(conn).Serve([]byte("READ a\r\nREAD\r\n"))
	if want := "-MOVED 15495 192.0.2.1:7000\r\n-" + string(ErrLoading) + "\r\n"; string(conn.replies) != want {
		t.Errorf("got %q, want %q", conn.replies, want)
	}
}
