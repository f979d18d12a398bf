package main

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cellserver/cellserver/celltest"
)

// A shop is the API under test. Work that takes any time lasts until the test ends it.
type shop struct {
	*testing.T
	handler http.Handler
	log     strings.Builder
	working chan chan struct{} // each call at work sends the channel that ends it
}

func openShop(t *testing.T, server *celltest.Server) *shop {
	s := &shop{T: t, working: make(chan chan struct{})}
	rdb := redis.NewClient(&redis.Options{Addr: server.Addr()})
	t.Cleanup(func() { rdb.Close() })
	a := &api{log: log.New(&s.log, "", 0), timeout: time.Minute, work: s.work}
	var err error
	s.handler, err = a.handler(rdb)
	s.must(err)
	return s
}

func (s *shop) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *shop) work(ctx context.Context, c call) int64 {
	if c.takes > 0 {
		end := make(chan struct{})
		s.working <- end
		select {
		case <-end:
		case <-ctx.Done():
		}
	}
	return c.uses
}

func (s *shop) answer(apiKey, query string) string {
	r := httptest.NewRequestWithContext(s.Context(), http.MethodPost, "/generate?"+query, nil)
	r.Header.Set("Authorization", "Bearer "+apiKey)
	w := httptest.NewRecorder()
	s.handler.ServeHTTP(w, r)
	return fmt.Sprint(w.Code, " ", strings.TrimSpace(w.Body.String()))
}

func TestWhoMayCallAndHow(t *testing.T) {
	s := openShop(t, celltest.Run(t, "--policy-file", "policies.yaml"))
	for _, c := range []struct{ apiKey, query, want string }{
		{"globex-key", "estimate=2000", "200"},
		{"acme-key", "estimate=2000", "403"},
		{"stolen", "estimate=1", "401"},
		{"acme-key", "", "400"},
		{"acme-key", "estimate=0", "400"},
		{"acme-key", "estimate=1&uses=-1", "400"},
		{"acme-key", "estimate=1&takes=soon", "400"},
	} {
		if got := s.answer(c.apiKey, c.query); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s with %q: got %s, want %s", c.apiKey, c.query, got, c.want)
		}
	}
}
