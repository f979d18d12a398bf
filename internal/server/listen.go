package server

import (
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"syscall"

	"github.com/cellserver/cellserver/internal/config"
)

// Listen opens the port on every address of the bind setting.
func Listen(settings *config.Settings) (listeners []net.Listener, err error) {
	if settings.Port == 0 {
		return nil, errors.New("port 0 leaves nothing to listen on")
	}
	for _, address := range settings.Bind {
		host, optional := strings.CutPrefix(address, "-")
		network := "tcp4"
		if strings.Contains(host, ":") {
			network = "tcp6"
		}
		if host == "*" || host == "::*" {
			host = ""
		}
		listener, err := net.Listen(network, net.JoinHostPort(host, strconv.FormatInt(settings.Port, 10)))
		switch {
		case err == nil:
			listeners = append(listeners, listener)
		case !optional || errors.Is(err, syscall.EADDRINUSE):
			for _, opened := range listeners {
				opened.Close()
			}
			return nil, err
		}
	}
	if len(listeners) == 0 {
		return nil, fmt.Errorf("no address to listen on among %q", settings.Bind)
	}
	return listeners, nil
}
