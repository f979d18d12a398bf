package server

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"strconv"
	"strings"
	"syscall"

	"github.com/cellserver/cellserver/internal/config"
)

// ListenForClients opens the port, the TLS port and the Unix socket, whichever
// are set. It first loads the certificates and fits maxclients to the system.
func ListenForClients(store *config.Store, log *slog.Logger) ([]net.Listener, error) {
	err := store.Update(func(next *config.Settings) error {
		room := next.RoomForClients()
		if room < 1 {
			return errors.New("the limit on open files (ulimit -n) leaves no room for clients")
		}
		if next.MaxClients > room {
			log.Warn("lowering maxclients to fit the limit on open files (ulimit -n)", "from", next.MaxClients, "to", room)
			next.MaxClients = room
		}
		return next.LoadTLS()
	})
	if err != nil {
		return nil, err
	}
	settings := store.Load()
	listeners, err := ListenTCP(settings.Bind, settings.Port)
	if err != nil {
		return nil, err
	}
	secure, err := ListenTCP(settings.Bind, settings.TLSPort)
	if err != nil {
		return nil, closeAll(listeners, err)
	}
	for _, listener := range secure {
		listeners = append(listeners, tlsListener{listener})
	}
	if settings.UnixSocket != "" {
		local, err := listenUnix(settings.InDir(settings.UnixSocket), settings.UnixSocketPerm)
		if err != nil {
			return nil, closeAll(listeners, err)
		}
		listeners = append(listeners, local)
	}
	if len(listeners) == 0 {
		return nil, errors.New("port 0 leaves nothing to listen on, without tls-port or unixsocket")
	}
	return listeners, nil
}

// ListenTCP opens a port on every address of the bind setting. Port 0 opens nothing.
func ListenTCP(bind []string, port int64) (listeners []net.Listener, err error) {
	if port == 0 {
		return nil, nil
	}
	for _, address := range bind {
		host, optional := strings.CutPrefix(address, "-")
		network := "tcp4"
		if strings.Contains(host, ":") {
			network = "tcp6"
		}
		if host == "*" || host == "::*" {
			host = ""
		}
		listener, err := net.Listen(network, net.JoinHostPort(host, strconv.FormatInt(port, 10)))
		switch {
		case err == nil:
			listeners = append(listeners, listener)
		case !optional || errors.Is(err, syscall.EADDRINUSE):
			return nil, closeAll(listeners, err)
		}
	}
	if len(listeners) == 0 {
		return nil, fmt.Errorf("no address to listen on among %q", bind)
	}
	return listeners, nil
}

func closeAll(listeners []net.Listener, cause error) error {
	for _, listener := range listeners {
		listener.Close()
	}
	return cause
}

// listenUnix replaces a socket that a crash left behind, but no live one and no other file.
func listenUnix(path string, permissions fs.FileMode) (net.Listener, error) {
	if info, err := os.Lstat(path); err == nil && info.Mode().Type() == fs.ModeSocket {
		if live, err := net.Dial("unix", path); err == nil {
			live.Close()
		} else if errors.Is(err, syscall.ECONNREFUSED) {
			_ = os.Remove(path) // or else Listen fails
		}
	}
	listener, err := net.Listen("unix", path)
	if err != nil || permissions == 0 {
		return listener, err
	}
	if err := os.Chmod(path, permissions); err != nil {
		listener.Close()
		return nil, err
	}
	return listener, nil
}
