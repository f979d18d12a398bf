package member

import (
	"cmp"
	"context"
	"time"

	"github.com/cellserver/cellserver/internal/cluster/layout"
	"github.com/cellserver/cellserver/internal/cluster/ownership"
	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/replication"
	"github.com/cellserver/cellserver/internal/util/yield"
	"github.com/cellserver/cellserver/resp"
)

const (
	// So much is applied before the node's own clients get a turn. It takes about half a millisecond.
	commandsPerTurn, bytesPerTurn = 512, 256 << 10
	syncPatience                  = 10 * time.Second
)

// An intake applies an export's stream, which may be cut anywhere.
type intake struct {
	*server
	importer *engine.Importer
	flushes  int64
	parser   resp.Parser
	pending  []byte
	args     [][]byte
}

func (s *server) Import(term *layout.Term) ownership.Import {
	return &intake{server: s, importer: s.engine.NewImporter(term), flushes: s.engine.Flushes()}
}

func (in *intake) Apply(ctx context.Context, data []byte) error {
	in.pending = append(in.pending, data...)
	for {
		more, err := in.applySome(ctx)
		if err != nil || !more {
			return cmp.Or(err, in.importer.Commit())
		}
		yield.ToNetwork()
	}
}

func (in *intake) applySome(ctx context.Context) (more bool, err error) {
	defer in.importer.Release()
	for commands, bytes := 0, 0; commands < commandsPerTurn && bytes < bytesPerTurn; commands++ {
		var size int
		in.args, size, err = in.parser.Parse(in.args[:0], in.pending)
		if size == 0 {
			return false, err
		}
		if len(in.args) > 0 {
			err = in.importer.Apply(ctx, in.args)
		}
		if err != nil {
			return false, err
		}
		in.pending, bytes = in.pending[size:], bytes+size
	}
	return true, nil
}

// Sync does without a disk that is slow: the log has the keys, and the replicas too.
func (in *intake) Sync(ctx context.Context) error {
	if settings := in.settings(); !settings.AppendOnly || settings.Fsync == "no" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, syncPatience)
	defer cancel()
	node := in.engine.Node()
	_, err := node.WaitSynced(ctx, node.LastWriteToSync(), replication.Copies{Local: 1})
	return err
}

func (in *intake) Finish() error {
	if in.engine.Flushes() != in.flushes {
		return errFlushed
	}
	// Without a log, the keys are in no file of this node's, and will soon be in none of the other's.
	settings := in.settings()
	in.engine.Store().Schedule(!settings.AppendOnly && len(settings.SaveRules) > 0, false)
	return nil
}
