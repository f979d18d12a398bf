package persistence

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/cellserver/cellserver/internal/rdb"
	"github.com/cellserver/cellserver/persistence/internal/redisaof"
)

const (
	maxUnread = 20
	// sniffSize is enough of a file's start to tell a snapshot or a log.
	sniffSize = 32
)

// An unreadFile looks like Redis's data, under a name that no setting gives. It may be
// a backup or another server's, so only the user can say whether to load it.
type unreadFile struct{ path, flags string }

// unreadData looks through the folder, and for manifests through those inside it.
// What cannot be opened is passed over, since the folder may hold anything.
func (s *Store) unreadData(v *survey) (found []unreadFile) {
	names, _ := s.host.Files.ReadDir(s.path())
	for _, name := range names {
		if len(found) >= maxUnread {
			break
		}
		if !s.isAccountedFor(v, name) {
			found = slices.Concat(found, s.unreadLone(name), s.unreadManifests(v, name))
		}
	}
	return found
}

func (s *Store) isAccountedFor(v *survey, name string) bool {
	snapshot := s.settings().SnapshotName
	isUnfinished := strings.HasSuffix(name, tempSuffix) || strings.HasPrefix(name, "temp-")
	isOurs := name == logFolder || strings.HasPrefix(name, snapshot+originalSuffix)
	return isUnfinished || isOurs || name == snapshot || slices.Contains(v.redisFiles, s.path(name))
}

func (s *Store) unreadLone(name string) []unreadFile {
	var flags string
	switch start := s.sniff(s.path(name)); {
	case redisaof.StartsWithCommands(start), rdb.HasMagic(start) && strings.Contains(name, ".aof"):
		flags = "--appendfilename " + name
	case rdb.HasMagic(start) && strings.Contains(name, ".rdb"):
		flags = "--dbfilename " + name
	case rdb.HasMagic(start): // a log may begin with a snapshot
		flags = "--appendfilename or --dbfilename " + name
	default:
		return nil
	}
	return []unreadFile{{s.path(name), flags}}
}

// sniff returns the start of a regular file.
func (s *Store) sniff(path string) []byte {
	file, err := s.host.Files.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK) // a named pipe would block
	if err != nil {
		return nil
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	start := make([]byte, sniffSize)
	size, _ := file.ReadAt(start, 0)
	return start[:size]
}

func (s *Store) unreadManifests(v *survey, folder string) (found []unreadFile) {
	present, _ := s.host.Files.ReadDir(s.path(folder))
	logs := redisaof.LogsAmong(present)
	isLoadedFrom := len(v.redisFiles) > 0 && filepath.Dir(v.redisFiles[0]) == s.path(folder)
	for _, log := range logs {
		manifest := redisaof.ManifestPath(s.path(folder), log)
		isLoaded := isLoadedFrom && (len(logs) == 1 || log == s.settings().RedisLogName)
		if !isLoaded && redisaof.StartsLikeManifest(s.sniff(manifest)) {
			found = append(found, unreadFile{manifest, fmt.Sprintf("--appenddirname %s --appendfilename %s", folder, log)})
		}
	}
	return found
}
