package replication

import (
	"strconv"
	"strings"
	"time"

	"github.com/cellserver/cellserver/internal/util/randomid"
	"github.com/cellserver/cellserver/keyspace"
	"github.com/cellserver/cellserver/resp"
)

const (
	idLength = randomid.Length
	noDB     = -1

	multi = "*1\r\n$5\r\nMULTI\r\n"
	exec  = "*1\r\n$4\r\nEXEC\r\n"
)

// A stream is a history of writes. Two nodes with the same id and offset hold the same data.
type stream struct {
	id     string
	offset int64
	// Up to previousEnd, this history is also that of previousID.
	previousID  string
	previousEnd int64

	// backlog is nil until it is needed, and the offset stands still meanwhile.
	backlog *backlog
	db      int // selected at the end
	// The offsets after the last write, and after the last request for acknowledgements.
	written, asked int64
	pinged         time.Time
}

func newStream() stream {
	return stream{id: randomid.New(), previousID: strings.Repeat("0", idLength), previousEnd: -1, db: noDB}
}

func (s *stream) continues(id string, offset int64) bool {
	return s.backlog != nil && s.backlog.has(offset) && (id == s.id || id == s.previousID && offset <= s.previousEnd)
}

// Command encodes a request to another server.
func Command(words ...string) []byte {
	var w resp.Writer
	w.Array(len(words))
	for _, word := range words {
		w.BulkString(word)
	}
	return w.Buf
}

// record is the sink of a primary's effects.
func (n *Node) record(effects keyspace.Effects) {
	if n.halted.Load() {
		return
	}
	n.lock.Lock()
	defer n.lock.Unlock()
	if effects.Count > 0 {
		if effects.FirstDB != n.db {
			n.backlog.append(Command("SELECT", strconv.Itoa(effects.FirstDB)))
		}
		n.db = effects.LastDB
	}
	if effects.Count > 1 {
		n.backlog.append([]byte(multi))
		n.backlog.append(effects.Commands)
		effects.Commands = []byte(exec)
	}
	if effects.Messages != nil {
		n.backlog.append(effects.Commands)
		effects.Commands = effects.Messages
	}
	n.extend(effects.Commands)
	n.written = n.offset
}

// The methods below need the lock.

// extend adds the last bytes of a unit, and shows the feeds that it is there.
func (n *Node) extend(data []byte) {
	n.backlog.append(data)
	before := n.offset
	n.offset = n.backlog.end
	if n.offset/blockSize != before/blockSize {
		n.enforceBounds()
	}
	n.grown.Broadcast()
}

// branch goes on under another id. The replicas must connect again to learn it.
func (n *Node) branch(id string) {
	n.previousID, n.previousEnd, n.id = n.id, n.offset, id
	n.written, n.asked = n.offset, 0
	n.dropFeeds("the replication id has changed")
}

// forget starts a history that no other node shares.
func (n *Node) forget() {
	offset := n.offset
	n.stream = newStream()
	n.offset = offset
	n.dropFeeds("the data is no longer what it was sent")
}
