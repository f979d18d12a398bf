package peer

import (
	"context"

	"github.com/cellserver/cellserver/internal/cluster/layout"
	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/limit"
)

// A Node is the server that a Forwarder stands in front of.
type Node interface {
	View() *layout.View
	Decide(context.Context, []limit.Question) error
}

// A Forwarder has each question decided by the node that owns its key.
type Forwarder struct {
	Node     Node
	Settings *config.Store
}

// Decide is the node's, for the keys of the whole cluster.
func (f *Forwarder) Decide(ctx context.Context, questions []limit.Question) error {
	return f.Node.Decide(ctx, questions)
}

// Forwarded counts the questions that have gone to other nodes.
func (f *Forwarder) Forwarded() int64 { return 0 }

// Close ends the connections.
func (f *Forwarder) Close() {}
