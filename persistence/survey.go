package persistence

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"time"

	"github.com/cellserver/cellserver/persistence/internal/redisaof"
)

// A source is one of the things in a folder that hold a whole data set.
type source int

const (
	nothing source = iota
	ourLog
	snapshotFile
	redisLog
)

// A survey is what a folder holds, found without loading it.
type survey struct {
	log        logListing
	hasDump    bool
	redisFiles []string

	// dumpAt is where the log stood when the snapshot was taken, if the two belong together.
	dumpAt position

	own     source // the newest data that cellserver wrote
	lineage lineage
	// other is data that own has never seen. If own holds keys, only the user can choose.
	other   source
	otherID string   // if cellserver wrote that too
	digests []string // of all Redis's files
	// overlooked means that other is a log under a name for which the writer of own did not look.
	overlooked bool
}

// surveyFolder reports a file whose start is unreadable to damaged, and goes on if that returns nil.
func (s *Store) surveyFolder(damaged func(error) error) (v survey, err error) {
	if v.log, err = s.listLog(); err != nil {
		return v, err
	}
	dumpAux, err := s.readAux(s.snapshotPath())
	v.hasDump = !errors.Is(err, fs.ErrNotExist)
	if v.hasDump && err != nil {
		if err := damaged(err); err != nil {
			return v, err
		}
	}
	dump := lineageIn(dumpAux)
	switch {
	case v.log.exists():
		aux, err := s.readAux(s.logPath(v.log.latest(baseSuffix), baseSuffix))
		if _, failed := errors.AsType[*fs.PathError](err); failed && !errors.Is(err, fs.ErrNotExist) {
			return v, err // loading reports a base that is missing or damaged
		}
		v.own, v.lineage = ourLog, lineageIn(aux)
	case dump.id != "":
		v.own, v.lineage = snapshotFile, dump
	}

	// Later logs must not reuse the generation that the snapshot names.
	dumpAt := parsePosition(dumpAux[auxPosition])
	s.usedGeneration = dumpAt.generation
	if v.lineage.id == "" || dump.id == v.lineage.id {
		v.dumpAt = dumpAt
	}
	if dump.id != "" && dump.id != v.lineage.id {
		v.other, v.otherID = snapshotFile, dump.id
	}
	if dumpAux != nil && dump.id == "" {
		if _, err := v.consider(s, snapshotFile, s.snapshotPath()); err != nil {
			return v, err
		}
	}
	if v.redisFiles, err = redisaof.Find(s.host.Files, s.path(), s.redisNames()); err != nil || len(v.redisFiles) == 0 {
		return v, err
	}
	dumpIsNew := v.other == snapshotFile
	changed, err := v.consider(s, redisLog, v.redisFiles...)
	// Redis's log wins, as it would in Redis, unless Redis has gone on without it.
	savedAt, _ := strconv.ParseInt(dumpAux["ctime"], 10, 64)
	if dumpIsNew && (!s.settings().AppendOnly || time.Unix(savedAt, 0).After(changed)) {
		v.other = snapshotFile
	}
	if v.other == redisLog && !dumpIsNew && !v.lineage.heededNames {
		usual, _ := redisaof.Find(s.host.Files, s.path(), redisaof.UsualNames())
		v.overlooked = !slices.Equal(usual, v.redisFiles)
	}
	return v, err
}

func (s *Store) redisNames() redisaof.Names {
	settings := s.settings()
	return redisaof.Names{Folder: settings.RedisLogFolder, File: settings.RedisLogName}
}

// consider notes files that Redis wrote.
func (v *survey) consider(s *Store, kind source, paths ...string) (changed time.Time, err error) {
	digest, changed, err := s.fingerprint(paths...)
	v.digests = append(v.digests, digest)
	if !slices.Contains(v.lineage.imported, digest) {
		v.other = kind
	}
	return changed, err
}

func (s *Store) describe(v *survey, kind source) string {
	switch kind {
	case ourLog:
		return s.path(logFolder)
	case redisLog:
		return v.redisFiles[len(v.redisFiles)-1]
	default:
		return s.snapshotPath()
	}
}

func (s *Store) errTwoDataSets(v *survey) error {
	return fmt.Errorf("%s holds data that %s has never seen: move the one that you do not want out of the folder",
		s.describe(v, v.other), s.describe(v, v.own))
}
