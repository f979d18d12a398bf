package persistence

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/cellserver/cellserver/bloom"
	"github.com/cellserver/cellserver/internal/rdb"
	"github.com/cellserver/cellserver/persistence/internal/redisaof"
)

// loadRedisLog replays Redis's append-only files, each of which may start with RDB data.
func (l *loader) loadRedisLog(paths []string) error {
	l.expect(paths...)
	for i, path := range paths {
		err := l.read(path, func(file *io.SectionReader) (err error) {
			var start int64
			magic := make([]byte, rdb.MagicSize)
			_, _ = file.ReadAt(magic, 0)
			if rdb.HasMagic(magic) {
				if start, err = l.readKeys(path, file, l.intoMemory()); err != nil {
					return err
				}
			}
			commands := redisaof.NewReader(io.NewSectionReader(file, start, file.Size()-start), start)
			return l.replayRedis(path, commands, i == len(paths)-1)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) replayRedis(path string, commands *redisaof.Reader, last bool) error {
	l.tx.DB = 0
	for {
		args, err := commands.Next()
		_, torn := errors.AsType[*redisaof.TornError](err)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case torn && last:
			l.store.host.Log.Warn("leaving out a torn tail of Redis's log", "file", path, "reason", err)
			return nil
		case err != nil && l.salvaging:
			return l.damaged(fmt.Errorf("%s: %w: the rest of the file is lost", path, err))
		case err != nil:
			return l.damaged(inFile(path, err))
		}
		l.resume()
		switch err := l.store.host.Replay(l.tx, args); {
		case err == nil || errors.Is(err, ErrRefused):
		case errors.Is(err, bloom.ErrTooLarge):
			return errFilterLimit(path, err)
		case errors.Is(err, ErrUnsupported):
			if err := l.unsupported(path, strings.ToUpper(fmt.Sprintf("%.40s", args[0])), err); err != nil {
				return err
			}
		default:
			return inFile(path, err)
		}
	}
}
