package layout

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/slot"
)

const format = 1

type stored struct {
	Format int `json:"format"`
	*Layout
}

// Encode gives what etcd stores.
func (l *Layout) Encode() ([]byte, error) {
	if err := l.check(); err != nil {
		return nil, err
	}
	return json.Marshal(stored{format, l})
}

// Decode reads what Encode gives. Every id in the result leads to a node or a shard.
func Decode(data []byte) (*Layout, error) {
	s := stored{Layout: new(Layout)}
	err := json.Unmarshal(data, &s)
	switch {
	case s.Format > format:
		return nil, fmt.Errorf("the cluster's layout has format %d, which is from a later cellserver", s.Format)
	case err == nil && (s.Format != format || s.ID == ""):
		err = errors.New("it has no format or no id")
	case err == nil:
		err = s.check()
	}
	if err != nil {
		return nil, fmt.Errorf("the cluster's layout in etcd is damaged: %w", err)
	}
	return s.Layout, nil
}

func (l *Layout) check() error {
	unplaced := map[string]bool{}
	for i := range l.Nodes {
		n := &l.Nodes[i]
		// These are written into the lines of CLUSTER NODES.
		plain := config.IsHost(n.ID) && config.IsHost(n.IP) && (n.Hostname == "" || config.IsHost(n.Hostname))
		if !plain || unplaced[n.ID] {
			return fmt.Errorf("node %.50q is there twice, or has a malformed id or address", n.ID)
		}
		unplaced[n.ID] = true
	}
	var owned slot.Set
	for i := range l.Shards {
		s := &l.Shards[i]
		if err := s.check(unplaced); err != nil {
			return fmt.Errorf("shard %.50q: %w", s.ID, err)
		}
		if l.Shard(s.ID) != s || !owned.Within(s.Slots).IsEmpty() {
			return fmt.Errorf("shard %.50q has the id or a slot of another", s.ID)
		}
		owned = owned.With(s.Slots)
	}
	if m := &l.Move; *m != (Move{}) {
		from, to := l.Shard(m.From), l.Shard(m.To)
		if from == nil || to == nil || from == to || !m.Slots.Without(from.Slots).IsEmpty() {
			return errors.New("the move does not take slots from their shard to another")
		}
	}
	return nil
}

// check takes the shard's nodes out of unplaced.
func (s *Shard) check(unplaced map[string]bool) error {
	for _, id := range s.Members() {
		if !unplaced[id] {
			return fmt.Errorf("node %.50q is unknown, or placed twice", id)
		}
		delete(unplaced, id)
	}
	for _, p := range s.Synced {
		if !slices.Contains(s.Replicas, p.Node) {
			return fmt.Errorf("node %.50q is synced, but no replica", p.Node)
		}
	}
	if to := s.Handover.To; to != "" && !slices.Contains(s.Replicas, to) {
		return fmt.Errorf("node %.50q is to take over, but is no replica", to)
	}
	return nil
}
