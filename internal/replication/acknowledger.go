package replication

import (
	"strconv"
	"sync/atomic"
)

// An acknowledger tells the primary how much of its stream is applied and logged.
type acknowledger struct {
	offset atomic.Int64 // -1 during a transfer
	now    chan struct{}
}

// send leaves any error for the reading side to meet.
func (a *acknowledger) send(up *upstream) {
	if offset := a.offset.Load(); offset < 0 {
		_, _ = up.Write([]byte("\n"))
	} else {
		_, _ = up.Write(command("REPLCONF", "ACK", strconv.FormatInt(offset, 10)))
	}
}
