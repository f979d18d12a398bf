package server

import (
	"log/slog"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cellserver/cellserver/commands"
	"github.com/cellserver/cellserver/internal/config"
)

func TestASilentClientHasTenSecondsForItsHandshake(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine := &commands.Engine{Host: commands.Host{Settings: config.NewStore(new(config.Settings))}}
		s := &Server{Engine: engine, ctx: t.Context(), log: slog.New(slog.DiscardHandler)}
		socket, client := net.Pipe()
		defer client.Close()
		began := time.Now()
		s.serveTLS(socket)
		if took := time.Since(began); took != 10*time.Second {
			t.Errorf("gave up after %v", took)
		}
	})
}
