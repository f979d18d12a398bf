package persistence

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"
	"time"

	"github.com/cellserver/cellserver/internal/rdb"
	"github.com/cellserver/cellserver/internal/version"
)

const (
	auxVersion  = "cellserver-ver"
	auxID       = "cellserver-id"
	auxImported = "cellserver-imported"
	auxSought   = "cellserver-sought"
	auxPosition = "cellserver-log-position"
)

// A lineage says where a data set came from. Every snapshot carries it, so that
// start-up can tell files that the data has superseded from ones it has never seen.
type lineage struct {
	id       string   // chosen when the data set began
	imported []string // fingerprints of the Redis files that were in the folder then
	// heededNames is false if the writer looked for Redis's log only under its usual names.
	heededNames bool
}

func lineageIn(aux map[string]string) lineage {
	return lineage{id: aux[auxID], imported: strings.Fields(aux[auxImported]), heededNames: aux[auxSought] != ""}
}

func (s *Store) aux() map[string]string {
	return map[string]string{
		"redis-ver":  version.Redis,
		"redis-bits": strconv.Itoa(strconv.IntSize),
		"ctime":      strconv.FormatInt(s.host.Clock.Now()/int64(time.Second), 10),
		auxVersion:   version.Cellserver,
		auxID:        s.lineage.id,
		auxImported:  strings.Join(s.lineage.imported, " "),
		auxSought:    s.redisNames().String(),
	}
}

func (s *Store) readAux(path string) (aux map[string]string, err error) {
	err = s.read(path, func(file *io.SectionReader, _ fs.FileInfo) error {
		r, err := rdb.NewReader(file, file.Size(), 0)
		if err != nil {
			return inFile(path, err)
		}
		aux = r.Aux
		return nil
	})
	return aux, err
}

// fingerprint tells files apart by their sizes and ends, which for an RDB file
// include its time and its checksum. It also returns when they last changed.
func (s *Store) fingerprint(paths ...string) (digest string, changed time.Time, err error) {
	const endSize = 4096
	hash := sha256.New()
	for _, path := range paths {
		err = s.read(path, func(file *io.SectionReader, info fs.FileInfo) error {
			if info.ModTime().After(changed) {
				changed = info.ModTime()
			}
			fmt.Fprintln(hash, file.Size())
			_, err := io.Copy(hash, io.MultiReader(
				io.NewSectionReader(file, 0, endSize), io.NewSectionReader(file, max(file.Size()-endSize, 0), endSize)))
			return err
		})
		if err != nil {
			return "", changed, err
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:16]), changed, nil
}
