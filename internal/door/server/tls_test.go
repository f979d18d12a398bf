package server

import (
	"log/slog"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cellserver/cellserver/internal/config"
)

func TestASilentClientHasTenSecondsForItsHandshake(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &Server{settings: config.NewStore(new(config.Settings)), ctx: t.Context(), log: slog.New(slog.DiscardHandler)}
		socket, client := net.Pipe()
		defer client.Close()
		began := time.Now()
		s.serveTLS(socket)
		if took := time.Since(began); took != 10*time.Second {
			t.Errorf("gave up after %v", took)
		}
	})
}
