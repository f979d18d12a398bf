package domains

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cellserver/cellserver/internal/limit/reload"
	"github.com/cellserver/cellserver/internal/limit/yamlfile"
)

const (
	maxEntries    = 5000
	maxFolderSize = 16 << 20
)

var (
	errNotFolder      = errors.New("it is not a folder; name the one that holds the files")
	errTooManyEntries = fmt.Errorf("the folder has more than %d files and folders", maxEntries)
	errTooLarge       = fmt.Errorf("the files are larger than %d MB together", maxFolderSize>>20)
)

// A listing is what can be known of a folder without opening its files.
type listing struct {
	dir     string
	files   []listed // in the order of their names
	skipped []string // each a path and the reason
	entries int
	size    int64
	err     error
}

type listed struct {
	name string // within the folder, with slashes
	info fs.FileInfo
}

func list(dir string) listing {
	l := listing{dir: dir}
	info, err := os.Stat(dir)
	switch {
	case err != nil:
		l.err = yamlfile.PathFault(dir, err)
	case !info.IsDir():
		l.err = yamlfile.PathFault(dir, errNotFolder)
	default:
		l.err = l.addFolder("")
	}
	return l
}

func (l *listing) path(name string) string { return filepath.Join(l.dir, name) }

// addFolder takes a name that is empty or ends in a slash.
func (l *listing) addFolder(name string) error {
	entries, err := os.ReadDir(l.path(name))
	if err != nil {
		return yamlfile.PathFault(l.path(name), err)
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") { // Kubernetes keeps a second way to each file there
			continue
		}
		if l.entries++; l.entries > maxEntries {
			return yamlfile.PathFault(l.dir, errTooManyEntries)
		}
		if err := l.add(name+entry.Name(), entry.Type()&fs.ModeSymlink != 0); err != nil {
			return err
		}
	}
	return nil
}

func (l *listing) add(name string, isLink bool) error {
	path := l.path(name)
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		l.skipped = append(l.skipped, path+": skipped, since it leads nowhere")
	case err != nil:
		return yamlfile.PathFault(path, err)
	case info.IsDir() && isLink && !leadsIntoConfigMap(path):
		l.skipped = append(l.skipped, path+": skipped, since it is a link to a folder")
	case info.IsDir():
		return l.addFolder(name + "/")
	case !info.Mode().IsRegular():
		l.skipped = append(l.skipped, path+": skipped, since it is not a regular file")
	case info.Size() > maxFolderSize-l.size:
		return yamlfile.PathFault(l.dir, errTooLarge)
	default:
		l.size += info.Size()
		l.files = append(l.files, listed{name, info})
	}
	return nil
}

// leadsIntoConfigMap is true of the link that Kubernetes makes for a volume's sub-folder.
func leadsIntoConfigMap(link string) bool {
	target, err := os.Readlink(link)
	return err == nil && filepath.Dir(target) == "..data"
}

// looksLike may be true of folders whose contents differ.
func (l *listing) looksLike(other *listing) bool {
	same := func(a, b listed) bool {
		return a.name == b.name && os.SameFile(a.info, b.info) && a.info.Mode() == b.info.Mode() &&
			a.info.Size() == b.info.Size() && a.info.ModTime().Equal(b.info.ModTime())
	}
	return reload.SameFault(l.err, other.err) && slices.EqualFunc(l.files, other.files, same)
}
