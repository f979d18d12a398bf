package persistence

import (
	"context"
	"io"

	"github.com/cellserver/cellserver/internal/rdb"
	"github.com/cellserver/cellserver/keyspace"
)

// ExportCommands writes, after any job in progress, RESP commands that rebuild the wanted keys as they were at one moment.
// begin runs at that moment, in an exclusive transaction. Hold no lock.
//
// The commands are for a server that lacks those keys, and cover only database 0. wanted runs
// under a shard's lock, possibly in several goroutines at once. It must not block, or keep the name.
func (s *Store) ExportCommands(ctx context.Context, w io.Writer, wanted func(name []byte) bool, begin func(*keyspace.Tx)) error {
	s.job.Lock()
	defer s.endJob()
	ctx = s.jobContext(ctx)

	snapshot, err := s.beginExport(ctx, commandEncoder(wanted), begin)
	if err != nil {
		return err
	}
	defer snapshot.close()
	paced := s.paced(ctx, w)
	commands := rdb.NewCommandWriter(paced)
	// Where few keys are wanted, the writes alone are too far apart to pace the walk.
	if err := snapshot.writeKeys(ctx, commands, paced.awaitTurn); err != nil {
		return err
	}
	return commands.Close()
}

// A commandEncoder tells by their names which keys are wanted.
type commandEncoder func(name []byte) bool

func (wanted commandEncoder) wants(db int, name []byte) bool { return db == 0 && wanted(name) }

func (commandEncoder) appendKey(run []byte, key rdb.Key) []byte { return rdb.AppendCommand(run, &key) }
