package domains

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/cellserver/cellserver/internal/limit/reload"
	"github.com/cellserver/cellserver/internal/limit/yamlfile"
)

// contents are the outcome of reading a folder.
type contents struct {
	files []file
	err   error
}

type file struct {
	name    string
	content []byte
}

// read shares the bytes that are as before, so that it allocates little while nothing changes.
func (l *listing) read(before contents, buffer *bytes.Buffer) contents {
	if l.err != nil {
		return contents{err: l.err}
	}
	files, size := make([]file, len(l.files)), 0
	for i, f := range l.files {
		if err := yamlfile.Read(l.path(f.name), maxFolderSize, buffer); err != nil {
			return contents{err: err}
		}
		if size += buffer.Len(); size > maxFolderSize { // they have grown meanwhile
			return contents{err: yamlfile.PathFault(l.dir, errTooLarge)}
		}
		if i < len(before.files) && bytes.Equal(before.files[i].content, buffer.Bytes()) {
			files[i] = file{f.name, before.files[i].content}
		} else {
			files[i] = file{f.name, bytes.Clone(buffer.Bytes())}
		}
	}
	return contents{files: files}
}

func (c contents) equals(other contents) bool {
	same := func(a, b file) bool { return a.name == b.name && bytes.Equal(a.content, b.content) }
	return reload.SameFault(c.err, other.err) && slices.EqualFunc(c.files, other.files, same)
}

// version digests what sha256sum prints for the files.
func (c contents) version() string {
	digest := sha256.New()
	for _, f := range c.files {
		fmt.Fprintf(digest, "%x  %s\n", sha256.Sum256(f.content), f.name)
	}
	return reload.Version(digest.Sum(nil))
}
