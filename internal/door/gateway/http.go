package gateway

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/cellserver/cellserver/internal/engine"
)

const (
	checkPath = "/check/"

	maxHeaderBytes = 64 << 10
	// requestTimeout runs from the end of the headers to that of the reply, on either port.
	requestTimeout = readTimeout + engine.LongestHold + longestWait
	// idleTimeout is longer than those of the proxies, so that none sends a request as its connection closes.
	idleTimeout = 5 * time.Minute
)

func (g *Gateway) serveHTTP(ctx context.Context, listener *entrance) {
	server := &http.Server{
		Handler:                      http.HandlerFunc(g.routeHTTP),
		ConnState:                    func(conn net.Conn, state http.ConnState) { conn.(*httpConn).enter(state) },
		MaxHeaderBytes:               maxHeaderBytes,
		DisableGeneralOptionsHandler: true, // whose 200 would read as leave to pass
		ErrorLog:                     slog.NewLogLogger(g.log.Handler(), slog.LevelWarn),
	}
	go func() { _ = server.Serve(listener) }() // until the listener is closed
	<-ctx.Done()
	listener.Close()
	awaitLastAnswers(func() {
		_ = server.Shutdown(context.Background()) // Close ends it
		listener.passing.Wait()
	})
	server.Close()
}

// routeHTTP is no ServeMux, which would answer an odd path with a redirection.
func (g *Gateway) routeHTTP(w http.ResponseWriter, r *http.Request) {
	switch policy, isCheck := strings.CutPrefix(r.URL.Path, checkPath); {
	case isCheck:
		g.answerCheck(w, r, policy)
	case r.URL.Path == "/json":
		g.answerJSON(w, r)
	case r.URL.Path == "/healthcheck":
		g.answerHealth(w)
	default:
		http.Error(w, "This port has /check/POLICY, /json and /healthcheck.", http.StatusNotFound)
	}
}

func (g *Gateway) answerHealth(w http.ResponseWriter) {
	if why := g.engine.WhyUndecided(); why != "" {
		http.Error(w, why, http.StatusServiceUnavailable)
		return
	}
	fmt.Fprint(w, "OK")
}
