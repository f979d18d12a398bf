package main

import (
	"context"
	"fmt"

	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/door/gateway"
	"github.com/cellserver/cellserver/internal/door/server"
	"github.com/cellserver/cellserver/internal/door/web"
	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/overview"
)

func listenForProxies(settings *config.Settings) (listeners gateway.Listeners, err error) {
	if listeners.HTTP, err = server.ListenTCP(settings.Bind, settings.GatewayPort); err != nil {
		return listeners, fmt.Errorf("gateway-port: %w", err)
	}
	if listeners.GRPC, err = server.ListenTCP(settings.Bind, settings.GatewayGRPCPort); err != nil {
		return listeners, fmt.Errorf("gateway-grpc-port: %w", err)
	}
	return listeners, nil
}

// startGateway also returns what the HTTP port is to report on.
func startGateway(listeners gateway.Listeners, running *server.Server) (reported web.Engine, stop func()) {
	e := (*engine.Engine)(running.Engine)
	if listeners.HTTP == nil && listeners.GRPC == nil {
		return e, func() {}
	}
	g := gateway.New(listeners, e)
	ctx, end := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		running.AwaitBriefLoad()
		if !e.Stopped() {
			g.Serve(ctx)
		}
	}()
	return withGateway{e, g}, func() {
		end()
		<-stopped
	}
}

type withGateway struct {
	web.Engine
	gateway *gateway.Gateway
}

func (w withGateway) Overview(withData bool) overview.Snapshot {
	snapshot := w.Engine.Overview(withData)
	snapshot.Gateway = w.gateway.Overview()
	return snapshot
}
