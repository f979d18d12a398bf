package config

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"strconv"
)

// reservedFiles are kept from clients, so that the log and snapshots can always be opened.
const reservedFiles = 32

// Network is the settings of connections.
type Network struct {
	UnixSocket       string
	UnixSocketPerm   fs.FileMode
	MaxClients       int64
	IdleTimeout      int64 // seconds
	KeepAlive        int64 // seconds
	QueryBufferLimit int64
}

func networkSettings() []Setting {
	return []Setting{
		{Name: "unixsocket", Help: "The path of a Unix socket to listen on.",
			field: func(s *Settings) field { return text{&s.UnixSocket} }},
		{Name: "unixsocketperm", Default: "0", Help: "The Unix socket's permissions, in octal. 0 leaves them to the umask.",
			field: func(s *Settings) field { return permissions{&s.UnixSocketPerm} }},
		{Name: "maxclients", Default: "10000", Live: true, Apply: checkMaxClients,
			Help:  "Connections past this many are refused. It is lowered at start-up to fit the limit on open files.",
			field: func(s *Settings) field { return integer{&s.MaxClients, 1, math.MaxUint32} }},
		{Name: "timeout", Default: "0", Live: true,
			Help:  "Closes a client that is idle for more seconds than this, unless it subscribes or monitors. 0 is never.",
			field: func(s *Settings) field { return integer{&s.IdleTimeout, 0, math.MaxInt32} }},
		{Name: "tcp-keepalive", Default: "300", Live: true,
			Help:  "The seconds of silence after which a new connection's peer is probed. 0 is never.",
			field: func(s *Settings) field { return integer{&s.KeepAlive, 0, math.MaxInt32} }},
		{Name: "client-query-buffer-limit", Default: "1gb", Live: true,
			Help:  "Closes a client whose unfinished request, or queued transaction, is larger.",
			field: func(s *Settings) field { return memory{&s.QueryBufferLimit, 1 << 20} }},
	}
}

// RoomForClients is how many clients the limit on open files allows.
func (s *Settings) RoomForClients() int64 { return s.roomForConnections() - s.RoomForGateways() }

func (s *Settings) roomForConnections() int64 {
	if s.HTTPPort != 0 {
		return openFileLimit() - reservedFiles - MaxHTTPConnections
	}
	return openFileLimit() - reservedFiles
}

func checkMaxClients(s *Settings) error {
	if room := s.RoomForClients(); s.MaxClients > room {
		return redisError(fmt.Sprint("The operating system is not able to handle the specified number of clients, try with ", room))
	}
	return nil
}

// InDir resolves a relative path as Redis does, whose working folder is dir.
func (s *Settings) InDir(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(s.Dir, path)
}

type permissions struct{ value *fs.FileMode }

func (f permissions) String() string { return strconv.FormatUint(uint64(*f.value), 8) }

func (f permissions) Set(value string) error {
	bits, err := strconv.ParseUint(value, 8, 9)
	if err != nil {
		return errors.New("argument must be an octal number between 0 and 777 inclusive")
	}
	*f.value = fs.FileMode(bits)
	return nil
}
