package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

var errNotRegular = errors.New("it is not a regular file")

// Read replaces what the buffer holds with a file of the real disk. maxSize is a whole number of megabytes.
func Read(path string, maxSize int64, content *bytes.Buffer) error {
	content.Reset()
	if err := readBounded(path, maxSize, content); err != nil {
		return PathFault(path, err)
	}
	return nil
}

// PathFault gives the path and the cause, without the name of the system call.
func PathFault(path string, err error) error {
	if withPath, is := errors.AsType[*fs.PathError](err); is {
		err = withPath.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}

func readBounded(path string, maxSize int64, content *bytes.Buffer) error {
	info, err := os.Stat(path) // first, since opening a pipe waits for its writer
	switch {
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errNotRegular
	case info.Size() > maxSize:
		return errTooLarge(maxSize)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	size, err := content.ReadFrom(io.LimitReader(file, maxSize+1))
	if size > maxSize { // it has grown meanwhile
		return errTooLarge(maxSize)
	}
	return err
}

func errTooLarge(maxSize int64) error {
	return fmt.Errorf("the file is larger than %d MB", maxSize>>20)
}
