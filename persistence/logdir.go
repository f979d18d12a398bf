package persistence

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
)

// The log is a folder of files named by generation. Base N is the state at the
// start of log N; what is loaded is the highest base, and the logs from there on.
const (
	logFolder = "cellserver-log"

	baseSuffix = ".base.rdb"
	logSuffix  = ".log"
	// A log has this name until it can be loaded: until its header is synced or,
	// if it continues no other, until its base is there.
	newLogSuffix = ".log.new"
)

func (s *Store) logPath(generation uint64, suffix string) string {
	return s.path(logFolder, strconv.FormatUint(generation, 10)+suffix)
}

// A logListing is the generations in the log's folder, sorted, by suffix.
type logListing map[string][]uint64

func (s *Store) listLog() (logListing, error) {
	names, err := s.host.Files.ReadDir(s.path(logFolder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	listing := logListing{}
	for _, name := range names {
		digits, suffix, _ := strings.Cut(name, ".")
		if generation, err := strconv.ParseUint(digits, 10, 63); err == nil {
			listing["."+suffix] = append(listing["."+suffix], generation)
			slices.Sort(listing["."+suffix])
		}
	}
	return listing, err
}

// latest returns 0 if there is no such file.
func (l logListing) latest(suffix string) uint64 {
	if generations := l[suffix]; len(generations) > 0 {
		return generations[len(generations)-1]
	}
	return 0
}

func (l logListing) exists() bool { return len(l[baseSuffix])+len(l[logSuffix]) > 0 }

// A logName is a file of the log.
type logName struct {
	generation uint64
	suffix     string
}

// chain returns the logs to replay after the latest base, and an error if a file is missing.
func (s *Store) chain(l logListing) (logs []logName, missing error) {
	base := l.latest(baseSuffix)
	if base == 0 {
		missing = fmt.Errorf("%s is missing", s.logPath(l[logSuffix][0], baseSuffix))
	} else if !slices.Contains(l[logSuffix], base) && slices.Contains(l[newLogSuffix], base) {
		logs = append(logs, logName{base, newLogSuffix})
	}
	for _, generation := range l[logSuffix] {
		if generation >= base {
			logs = append(logs, logName{generation, logSuffix})
		}
	}
	for i := range max(len(logs), 1) {
		if wanted := base + uint64(i); missing == nil && (i == len(logs) || logs[i].generation != wanted) {
			missing = fmt.Errorf("%s is missing", s.logPath(wanted, logSuffix))
		}
	}
	return logs, missing
}

// tidyLog removes what the latest base has replaced, and what was left unfinished.
func (s *Store) tidyLog() error {
	files := s.host.Files
	listing, err := s.listLog()
	if err == nil {
		err = files.SyncDir(s.path(logFolder)) // the base's name must last before the others go
	}
	base := listing.latest(baseSuffix)
	for _, suffix := range []string{baseSuffix + tempSuffix, newLogSuffix, baseSuffix, logSuffix} {
		for _, generation := range listing[suffix] {
			switch path := s.logPath(generation, suffix); {
			case err != nil:
			case suffix == newLogSuffix && generation == base:
				err = files.Rename(path, s.logPath(generation, logSuffix))
			case generation < base || suffix != baseSuffix && suffix != logSuffix:
				err = files.RemoveAll(path)
			}
		}
	}
	if err != nil {
		return err
	}
	return files.SyncDir(s.path(logFolder))
}

// removeLog takes the whole log away in one step.
func (s *Store) removeLog() error {
	files, aside := s.host.Files, s.path(logFolder+".removed")
	if err := files.RemoveAll(aside); err != nil {
		return err
	}
	if err := files.Rename(s.path(logFolder), aside); err != nil {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	}
	return inOrder(func() error { return files.SyncDir(s.path()) }, func() error { return files.RemoveAll(aside) })
}
