// Package policyfile reads the YAML file of policies, and keeps a catalog in step with it.
package policyfile

import (
	"bytes"
	"crypto/sha256"
	"fmt"

	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/internal/limit/watch"
	"github.com/cellserver/cellserver/internal/limit/yamlfile"
)

const maxFileSize = 1 << 20

// A File is the content of a sound policy file.
type File struct {
	// Version is the start of the content's SHA-256, in hexadecimal.
	Version  string
	Policies []*limit.Policy
}

// Load reads a file from the real disk. An error gives the path, the line if there is one, and the cause.
func Load(path string, calendars *limit.Calendars) (File, error) {
	var content bytes.Buffer
	if err := yamlfile.Read(path, maxFileSize, &content); err != nil {
		return File{}, err
	}
	return parse(path, content.Bytes(), calendars)
}

func parse(path string, content []byte, calendars *limit.Calendars) (File, error) {
	policies, err := decode(content, calendars)
	if err != nil {
		return File{}, fmt.Errorf("%s:%w", path, err)
	}
	digest := sha256.Sum256(content)
	return File{Version: watch.Version(digest[:]), Policies: policies}, nil
}
