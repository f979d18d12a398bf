package admin

import (
	"context"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/cellserver/cellserver/internal/cluster/layout"
)

// shownID is how many digits of an id are enough to name a node.
const shownID = 8

// Status prints the cluster as etcd has it.
func (o *Operator) Status(ctx context.Context) error {
	s, err := o.Store.Read(ctx)
	if err != nil {
		return err
	}
	return describe(o.Out, s)
}

func describe(out io.Writer, s *layout.State) error {
	if len(s.Nodes) == 0 {
		_, err := fmt.Fprintln(out, "No node has joined a cluster of this name.")
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SHARD\tNODE\tID\tROLE\tSTATE\tSLOTS")
	for _, row := range s.Roster() {
		shard, slots := "-", ""
		if row.Shard > 0 {
			shard = fmt.Sprint(row.Shard)
		}
		if row.Role == layout.Primary && !row.Slots.IsEmpty() {
			slots = fmt.Sprintf("%d: %.60s", row.Slots.Len(), row.Slots)
		}
		fmt.Fprintf(table, "%s\t%s\t%.*s\t%s\t%s\t%s\n", shard, row.Name(), shownID, row.ID, row.Role, row.Condition, slots)
	}
	fmt.Fprintln(table)
	for _, line := range summary(s) {
		fmt.Fprintln(table, line)
	}
	return table.Flush()
}

func summary(s *layout.State) (lines []string) {
	var unserved, unprotected int
	for i := range s.Shards {
		if shard := &s.Shards[i]; !s.IsAlive(shard.Primary) {
			unserved += shard.Slots.Len()
		} else if len(s.Candidates(shard)) == 0 {
			unprotected++
		}
	}
	switch {
	case len(s.Shards) == 0:
		return []string{`There are no shards yet. "cellserver cluster resize" creates them.`}
	case unserved > 0:
		lines = append(lines, fmt.Sprintf("%d slots have a primary that is down, has restarted or is cut off from etcd.", unserved))
	default:
		lines = append(lines, "Every slot is served.")
	}
	if unprotected > 0 {
		lines = append(lines, fmt.Sprintf("Shards without a synced replica: %d of %d.", unprotected, len(s.Shards)))
	}
	if s.Move.IsGivenUp() {
		lines = append(lines, `A move of slots has been given up. "cellserver cluster resize" tries it again.`)
	} else if s.Move.IsSet() {
		name := func(shard string) string { return s.Node(s.Shard(shard).Primary.Node).Name() }
		lines = append(lines, fmt.Sprintf("%d slots are moving from %s to %s.", s.Move.Slots.Len(), name(s.Move.From), name(s.Move.To)))
	}
	if s.Move.Failure != "" {
		lines = append(lines, fmt.Sprintf("The last attempt failed: %q.", s.Move.Failure))
	}
	for _, row := range s.Roster() {
		if row.Trouble != "" && row.Condition != layout.Down {
			lines = append(lines, fmt.Sprintf("%s says %q.", row.Name(), row.Trouble))
		}
		if row.Condition == layout.HoldsKeys {
			lines = append(lines, fmt.Sprintf("%s is not used, since its keys would be lost. FLUSHALL empties it.", row.Name()))
		}
	}
	return lines
}
