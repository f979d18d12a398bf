// Package web serves the HTTP port: the status page, metrics and health checks.
package web

import (
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/overview"
)

//go:embed page
var page embed.FS

const (
	maxHeaderBytes = 16 << 10
	timeout        = 10 * time.Second
	idleTimeout    = 2 * time.Minute
	// patience is how long a request waits for the keyspace, before it does without.
	patience = time.Second

	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)

// An Engine is the server that is reported on.
type Engine interface {
	Overview(withData bool) overview.Snapshot
	Vitals() overview.Snapshot
	NeedsPassword() bool
	MayReadStatus(user, password string) bool
	MayLookUp(user, password string) bool
	LookUp(db int, key string) overview.Lookup
}

// Start serves on the listeners, which it takes over, until stop is called.
func Start(listeners []net.Listener, engine Engine, settings *config.Store, log *slog.Logger) (stop func()) {
	if len(listeners) == 0 {
		return func() {}
	}
	s := &site{engine: engine, settings: settings, lookingUp: make(chan struct{}, 1)}
	ctx, stopHistory := context.WithCancel(context.Background())
	go s.history.keep(ctx, engine)
	server := &http.Server{
		Handler:     s.handler(),
		ReadTimeout: timeout, WriteTimeout: timeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderBytes,
		ConnState: new(openConnections).track,
		ErrorLog:  slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	for _, listener := range listeners {
		log.Info("serving HTTP", "address", listener.Addr())
		go func() {
			log.Debug("no longer serving HTTP", "cause", server.Serve(listener))
		}()
	}
	return func() {
		stopHistory()
		server.Close()
	}
}

type site struct {
	engine   Engine
	settings *config.Store
	reading  singleflight.Group
	history  history
	// lookingUp is full while a look-up is in the engine.
	lookingUp chan struct{}
}

func (s *site) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", s.ready)
	mux.HandleFunc("GET /metrics", s.metrics)
	mux.HandleFunc("GET /status.json", s.private(s.status))
	mux.HandleFunc("GET /lookup.json", s.private(s.lookup))
	files, _ := page.ReadDir("page") // embedded, so never fails
	for _, file := range files {
		path := file.Name()
		if path == "index.html" {
			path = "{$}"
		}
		mux.HandleFunc("GET /"+path, s.private(func(w http.ResponseWriter, r *http.Request) {
			http.ServeFileFS(w, r, page, "page/"+file.Name())
		}))
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	})
}

// A status is the reply to /status.json.
type status struct {
	overview.Snapshot
	History []interval `json:"history"`
	// Ratelimit takes the place of the snapshot's.
	Ratelimit *busiestLimits `json:"ratelimit,omitempty"`
}

func (s *site) status(w http.ResponseWriter, _ *http.Request) {
	snapshot := s.snapshot()
	reply := status{snapshot, s.history.read(), findBusiest(snapshot.Ratelimit, limitsInStatus)}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(reply) // the client has gone
}

// snapshot has no Data while a script holds the keyspace. However many requests
// come meanwhile, only one goroutine waits for it.
func (s *site) snapshot() overview.Snapshot {
	select {
	case result := <-s.reading.DoChan("", func() (any, error) { return s.engine.Overview(true), nil }):
		return result.Val.(overview.Snapshot)
	case <-time.After(patience):
		return s.engine.Overview(false)
	}
}
