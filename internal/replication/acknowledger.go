package replication

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/cellserver/cellserver/internal/durable"
	"github.com/cellserver/cellserver/internal/util/lockorder"
	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/internal/util/words"
)

// maxUnsynced bounds the places that wait for a log which is seldom or never synced.
const maxUnsynced = 1024

// quietFor is how long the stream must stand still to be acknowledged unasked. Redis does not ask
// during a failover, and holds its writers until it hears.
const quietFor = 25 * time.Millisecond

// An Ack is how far a replica has applied the stream, and how far its log has synced it.
// Either is -1 if it has not said.
type Ack struct{ Applied, Synced int64 }

// NoAck says nothing.
func NoAck() Ack { return Ack{Applied: -1, Synced: -1} }

// Hear takes in a replica's request, if it is REPLCONF ACK offset [FACK offset].
func (a *Ack) Hear(args [][]byte) {
	if len(args) < 3 || !words.Is(args[0], "replconf") || !words.Is(args[1], "ack") {
		return
	}
	if applied, ok := number.ParseInt(args[2]); ok {
		a.Applied = max(a.Applied, applied)
	}
	if len(args) < 5 || !words.Is(args[3], "fack") {
		return
	}
	if synced, ok := number.ParseInt(args[4]); ok {
		a.Synced = max(a.Synced, synced)
	}
}

func (a Ack) request() []byte {
	if a.Applied < 0 {
		return []byte("\n") // only a sign of life
	}
	request := []string{"REPLCONF", "ACK", strconv.FormatInt(a.Applied, 10)}
	if a.Synced >= 0 {
		request = append(request, "FACK", strconv.FormatInt(a.Synced, 10))
	}
	return Command(request...)
}

// A place is an offset in the stream, and the mark that the log must reach to hold all before it.
type place struct {
	offset int64
	mark   durable.Mark
}

// An acknowledger tells the primary how much of its stream is applied and logged, and how much is synced.
type acknowledger struct {
	progress   *durable.Progress
	now, moved chan struct{}

	lock     lockorder.Mutex[lockorder.Leaf] // guards the fields below it
	latest   place                           // its offset is -1 during a transfer
	unsynced []place                         // oldest first
	// The offsets that are known to be synced, and at which the primary last asked.
	synced, asked int64
}

func newAcknowledger(progress *durable.Progress) *acknowledger {
	return &acknowledger{progress: progress, now: make(chan struct{}, 1), moved: make(chan struct{}, 1),
		latest: place{offset: -1}, synced: -1, asked: -1}
}

// applied follows the changes up to offset. If the primary has asked, it is told at once.
func (a *acknowledger) applied(offset int64, asked bool) {
	a.lock.Lock()
	defer a.lock.Unlock()
	a.latest = place{offset, a.progress.Mark()}
	if asked {
		a.asked = offset
		a.remember()
		signal(a.now)
	} else {
		signal(a.moved)
	}
}

// noticeQuiet has the stream acknowledged whenever it has come to rest.
func (a *acknowledger) noticeQuiet(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-a.moved:
		}
		select {
		case <-ctx.Done():
		case <-time.After(quietFor):
		}
		if len(a.moved) == 0 {
			signal(a.now)
		}
	}
}

// remember keeps the latest place until it is synced: under steady writes, the latest itself never is. It needs the lock.
func (a *acknowledger) remember() {
	if len(a.unsynced) == maxUnsynced {
		a.unsynced = a.unsynced[:maxUnsynced-1]
	}
	a.unsynced = append(a.unsynced, a.latest)
}

// current also tells whether the primary has asked about something that is not synced yet.
func (a *acknowledger) current() (_ Ack, owesSync bool) {
	a.lock.Lock()
	defer a.lock.Unlock()
	a.remember()
	reached := 0
	for reached < len(a.unsynced) && a.progress.Has(a.unsynced[reached].mark) {
		a.synced = a.unsynced[reached].offset
		reached++
	}
	a.unsynced = slices.Delete(a.unsynced, 0, reached)
	return Ack{Applied: a.latest.offset, Synced: a.synced}, a.synced < a.asked
}

// run acknowledges each second, when the stream rests, when asked, and after the sync that follows being asked.
func (a *acknowledger) run(ctx context.Context, up *upstream) {
	defer inBackground(a.noticeQuiet)()
	var synced <-chan struct{}
	for ticks := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		case <-a.now:
		case <-synced:
		}
		synced = a.progress.News(durable.Never)
		ack, owesSync := a.current()
		if !up.link.node.settings().AppendOnly {
			ack.Synced, owesSync = -1, false
		}
		if !owesSync {
			synced = nil
		}
		_, _ = up.Write(ack.request()) // the reading side meets any error
	}
}
