package engine

import (
	"strings"

	"github.com/cellserver/cellserver/internal/event"
	"github.com/cellserver/cellserver/keyspace"
)

// listeners are all who hear of the keyspace's changes.
type listeners struct {
	*Hub
	tracking *trackingTable
}

func (l listeners) Deliver() {
	l.tracking.broadcast()
	l.Hub.Deliver()
}

// announceMisses tells of the keys that the request only reads, and will not find.
func (c *Call) announceMisses() {
	if c.flags&(NoScript|Inspects) != 0 {
		return
	}
	for n := range c.Cmd.Keys {
		spec := &c.Cmd.Keys[n]
		if !strings.HasPrefix(spec.Use, "RO") {
			continue
		}
		for i, end := spec.span(c.Args); i < end; i += spec.Step {
			c.AnnounceIfMissing(c.Key(i))
		}
	}
}

// AnnounceIfMissing is for a command that reads a key which it also writes. Other misses follow from the row.
func (c *Call) AnnounceIfMissing(key keyspace.Key) {
	if c.Tx.Announces(event.KeyMiss) && !c.Tx.Inspect(key).Exists {
		c.Tx.Notify(event.KeyMiss, "keymiss", key)
	}
}
