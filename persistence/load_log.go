package persistence

import (
	"errors"
	"fmt"
	"io"

	"github.com/cellserver/cellserver/bloom"
	"github.com/cellserver/cellserver/persistence/internal/logfile"
	"github.com/cellserver/cellserver/resp"
)

// A logTail is where the log that was loaded ends.
type logTail struct {
	generation uint64
	size, torn int64
	sealed     bool     // so the next generation must follow
	unused     []string // later files, made for a switch that never came
	// unsynced is what the process before may not have got onto the disk, oldest first.
	unsynced []extent

	baseSize, olderLogs int64
}

// An extent is a part of one of the log's files.
type extent struct {
	generation uint64
	start, end int64
}

// loadLog loads the latest base and the logs after it. If l.startAt is set, it
// loads the snapshot instead, and the logs from there on.
func (l *loader) loadLog(v *survey) error {
	s, listing := l.store, v.log
	logs, missing := s.chain(listing)
	if missing != nil {
		if err := l.damaged(missing); err != nil {
			return err
		}
	}
	for _, name := range logs {
		l.expect(s.logPath(name.generation, name.suffix))
	}
	base := s.logPath(listing.latest(baseSuffix), baseSuffix)
	if l.startAt != (position{}) {
		base = s.snapshotPath()
	}
	if listing.latest(baseSuffix) > 0 || l.startAt != (position{}) {
		l.expect(base)
		err := l.read(base, func(file *io.SectionReader) (err error) {
			l.tail.baseSize, err = l.readKeys(base, file, l.intoMemory())
			return err
		})
		if err != nil {
			return err
		}
	}
	for _, name := range logs {
		path := s.logPath(name.generation, name.suffix)
		if err := l.read(path, func(file *io.SectionReader) error { return l.loadSegment(path, name.generation, file) }); err != nil {
			return err
		}
	}
	switch end := (position{l.tail.generation, l.tail.size}); {
	case l.tail.sealed:
		return l.damaged(fmt.Errorf("%s is missing", s.logPath(end.generation+1, logSuffix)))
	case end.before(v.dumpAt):
		return l.damaged(fmt.Errorf("%s: cut off at offset %d, though %s was saved later",
			s.logPath(end.generation, logSuffix), end.offset, s.snapshotPath()))
	}
	return nil
}

func (l *loader) loadSegment(path string, generation uint64, file *io.SectionReader) error {
	tail := &l.tail
	if tail.generation != 0 && !tail.sealed {
		if file.Size() <= logfile.FileHeaderSize {
			tail.unused = append(tail.unused, path)
			return nil
		}
		cut := fmt.Errorf("%s: cut off at offset %d, though a later file follows", l.store.logPath(tail.generation, logSuffix), tail.size)
		if err := l.damaged(cut); err != nil {
			return err
		}
	}
	tail.olderLogs += tail.size
	tail.generation, tail.sealed = generation, false
	r, err := logfile.NewReader(file, file.Size(), generation)
	if err != nil {
		return l.damaged(inFile(path, err))
	}
	for {
		start := r.Offset()
		payload, err := r.Next()
		_, torn := errors.AsType[*logfile.TornError](err)
		switch {
		case err == nil && position{generation, start}.before(l.startAt):
		case err == nil:
			err = l.replayFrame(path, start, payload)
		case torn || errors.Is(err, io.EOF):
			tail.size, tail.torn, tail.sealed = r.Offset(), file.Size()-r.Offset(), r.Sealed()
			if tail.size > logfile.FileHeaderSize {
				tail.unsynced = nil // a file is synced before the next gets a frame
			}
			tail.unsynced = append(tail.unsynced, extent{generation, max(r.Durable(), logfile.FileHeaderSize), tail.size})
			return nil
		case l.salvaging:
			err = l.damaged(fmt.Errorf("%s: %w: the changes in %d bytes are lost", path, err, r.Skip()))
		default:
			err = l.damaged(inFile(path, err))
		}
		if err != nil {
			return err
		}
	}
}

func (l *loader) replayFrame(path string, offset int64, payload []byte) error {
	l.resume()
	l.tx.DB = 0
	var parser resp.Parser
	args := make([][]byte, 0, 8)
	for len(payload) > 0 {
		var size int
		args, size, _ = parser.Parse(args[:0], payload)
		if size == 0 || len(args) == 0 {
			return l.damaged(fmt.Errorf("%s: the record at offset %d is not a list of commands", path, offset))
		}
		payload = payload[size:]
		err := l.store.host.Replay(l.tx, args)
		switch {
		case err == nil:
			continue
		case errors.Is(err, bloom.ErrTooLarge):
			return errFilterLimit(path, err)
		}
		err = fmt.Errorf("%s: the record at offset %d cannot be replayed: %w", path, offset, err)
		if !l.salvaging {
			return err
		}
		l.losses = append(l.losses, err.Error())
	}
	return nil
}
