package etcd

import (
	"encoding/json"
	"maps"
	"os"
	"testing"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/mvccpb"

	"github.com/cellserver/cellserver/internal/cluster/layout"
)

// testdata/keys1.json stands for what clusters have in etcd, so it may not change.
func TestStoredKeysAreRead(t *testing.T) {
	content, err := os.ReadFile("testdata/keys1.json")
	if err != nil {
		t.Fatal(err)
	}
	var stored map[string]string
	if err := json.Unmarshal(content, &stored); err != nil {
		t.Fatal(err)
	}
	keys := new(etcdserverpb.RangeResponse)
	for key, value := range stored {
		keys.Kvs = append(keys.Kvs, &mvccpb.KeyValue{Key: []byte(key), Value: []byte(value), Lease: 5})
	}

	s := open(t, "http://127.0.0.1:1") // which is never dialled
	state, err := s.decode(keys, 1)
	if err != nil || state.ID != "c1" {
		t.Fatalf("the state is %+v: %v", state, err)
	}
	if state.Version != 7 || state.Node("n1").Name() != "10.0.0.1:6379" || !maps.Equal(state.Leases, map[string]layout.Lease{"r1": 5}) {
		t.Errorf("the layout is %+v, and the leases are %v", state.Layout, state.Leases)
	}
	if id := stored[s.prefix+idKey]; id != state.ID {
		t.Errorf("a write would find the id %q, and fail", id)
	}
}
