package commands

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cellserver/cellserver/bloom"
	"github.com/cellserver/cellserver/internal/engine"
)

// families lists the rows of the command table, by the group that COMMAND DOCS
// and the reference put them in.
func families() []family {
	return []family{
		{"limiter", "Rate limiting", slices.Concat(throttleCommands(), limitCommands(), policyCommands(), topCommands())},
		{"seen", "De-duplication", seenCommands()},
		{"bf", "Bloom filters", bloomCommands()},
		{"cf", "Cuckoo filters", cuckooCommands()},
		{"string", "Strings", stringCommands()},
		{"bitmap", "Bits", bitCommands()},
		{"hyperloglog", "HyperLogLogs", hyperLogLogCommands()},
		{"hash", "Hashes", hashCommands()},
		{"set", "Sets", setCommands()},
		{"list", "Lists", listCommands()},
		{"sorted-set", "Sorted sets", slices.Concat(sortedSetCommands(), sortedSetTakingCommands())},
		{"generic", "Keys", slices.Concat(keyCommands(), scanCommands(), expiryCommands(), dumpCommands(), sortCommands(), waitCommands())},
		{"transactions", "Transactions", transactionCommands()},
		{"pubsub", "Publish and subscribe", pubSubCommands()},
		{"scripting", "Scripts and functions", slices.Concat(scriptCommands(), functionCommands())},
		{"connection", "Connections", slices.Concat(connectionCommands(), clientCommands(), trackingCommands())},
		{"cluster", "Cluster", slices.Concat(clusterCommands(), peerCommands())},
		{"server", "Server", slices.Concat(serverCommands(), clockCommands(), persistenceCommands(), replicationCommands(), memoryCommands(),
			infoCommands(), watchingCommands(), configCommands(), aclCommands(), introspectionCommands())},
	}
}

type family struct {
	group, title string
	rows         []command
}

func newTable() *engine.Table {
	t := engine.NewTable()
	for _, f := range families() {
		for i := range f.rows {
			t.Add(&f.rows[i], f.group)
		}
	}
	t.Translate, t.Diagnose, t.Status = asServed, diagnoseReplay, t.Row("info")
	t.Inspect = t.Row("cl.info")
	t.LeaveShardChannel = t.Row("sunsubscribe")
	return t
}

// asServed turns HSETEX key KEEPTTL FIELDS 1 field value, which is how Redis 8
// passes on HINCRBYFLOAT, into HSET. No field here has an expiry to keep.
func asServed(args [][]byte) [][]byte {
	if len(args) == 7 && is(args[0], "hsetex") && is(args[2], "keepttl") && is(args[3], "fields") {
		return [][]byte{[]byte("HSET"), args[1], args[5], args[6]}
	}
	return args
}

func diagnoseReplay(c *call, failure error) error {
	switch {
	case errors.Is(failure, errFilterTooLarge):
		return bloom.ErrTooLarge
	case errors.Is(failure, errCuckooFull):
		// RedisBloom passes on no such refusal, so the item would be lost.
		return fmt.Errorf("%w (its filter was made with other cf-* settings than this server has)", failure)
	case c.Cmd.Name == "select", c.Cmd.Name == "swapdb":
		return fmt.Errorf("%w (%s)", failure, c.Settings().MoreDatabases())
	}
	return nil
}
