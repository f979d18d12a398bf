package web

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/cellserver/cellserver/internal/clock"
	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/vfs"
)

// The rest is tested against the real process, which tests reach only from loopback.
func TestProtectedModeKeepsThePageFromOtherMachines(t *testing.T) {
	for protected, want := range map[bool]int{true: http.StatusForbidden, false: http.StatusOK} {
		settings, err := config.Defaults()
		if err != nil {
			t.Fatal(err)
		}
		settings.ProtectedMode = protected
		store := config.NewStore(settings)
		e := engine.New(engine.Host{Settings: store, Clock: new(clock.Clock), Log: slog.New(slog.DiscardHandler), Files: vfs.NewMemory()}, engine.NewTable())
		for path, want := range map[string]int{"/": want, "/status.json": want, "/readyz": http.StatusOK, "/metrics": http.StatusOK} {
			response := httptest.NewRecorder()
			// httptest gives a request the address of another machine.
			(&site{engine: e, settings: store}).handler().ServeHTTP(response, httptest.NewRequest(http.MethodGet, "http://127.0.0.1"+path, nil))
			if response.Code != want {
				t.Errorf("%s, protected %v: status %d, want %d", path, protected, response.Code, want)
			}
		}
	}
}
