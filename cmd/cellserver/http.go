package main

import (
	"fmt"
	"net"

	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/door/server"
)

func listenHTTP(settings *config.Settings) ([]net.Listener, error) {
	listeners, err := server.ListenTCP(settings.Bind, settings.HTTPPort)
	if err != nil {
		return nil, fmt.Errorf("http-port: %w", err)
	}
	return listeners, nil
}
