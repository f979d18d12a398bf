package httplimit_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cellserver/cellserver/celltest"
	"github.com/cellserver/cellserver/httplimit"
	"github.com/cellserver/cellserver/internal/dev/example"
)

// Each client may make 60 requests a minute, and each path takes 1,000 a second from all clients together.
func Example() {
	const timeout = 100 * time.Millisecond
	client := redis.NewClient(&redis.Options{
		Addr:        "localhost:6379",
		DialTimeout: timeout, DialerRetries: 1, PoolTimeout: timeout, ReadTimeout: timeout,
	})
	limit, err := httplimit.New(client, httplimit.Config{
		Rules: []httplimit.Rule{
			{Name: "client", Algorithm: httplimit.Sliding, Count: 60, Period: time.Minute},
			{Name: "path", Count: 1000, Period: time.Second,
				Key: func(r *http.Request, _ string) string { return r.URL.Path }},
		},
		FailMode: httplimit.FailOpen,
		OnError:  func(_ *http.Request, err error) { log.Print(err) },
	})
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(http.ListenAndServe("localhost:8080", limit(http.FileServer(http.Dir("public")))))
}

// A client that has spent its limit is told when to come back.
func ExampleNew() {
	t := new(example.T) // in a test, use its *testing.T
	defer t.End()
	srv := celltest.Run(t)
	srv.Freeze()
	client := redis.NewClient(&redis.Options{Addr: srv.Addr()})
	defer client.Close()

	limit, err := httplimit.New(client, httplimit.Config{
		Rules:    []httplimit.Rule{{Name: "client", Count: 2, Period: time.Minute}},
		FailMode: httplimit.FailClosed,
	})
	if err != nil {
		t.Fatalf("httplimit: %v", err)
	}
	handler := limit(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "hello") }))
	for range 3 {
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/", nil))
		fmt.Printf("%d remaining=%s retry=%s\n", w.Code, w.Header().Get("X-RateLimit-Remaining"), w.Header().Get("Retry-After"))
	}
	// Output:
	// 200 remaining=1 retry=
	// 200 remaining=0 retry=
	// 429 remaining=0 retry=30
}

// The server holds the numbers. The program charges an estimate, and settles the true cost.
func ExampleSettle() {
	t := new(example.T) // in a test, use its *testing.T
	defer t.End()
	srv := celltest.Run(t, "--policy-file", "testdata/policies.yaml") // the plan "free" has 100 tokens a minute
	srv.Freeze()
	rdb := redis.NewClient(&redis.Options{Addr: srv.Addr()})
	defer rdb.Close()

	limit, err := httplimit.New(rdb, httplimit.Config{
		Policy: &httplimit.Policy{
			Name:       func(*http.Request) string { return "free" },
			Costs:      func(*http.Request) map[string]int64 { return map[string]int64{"tokens": 10} },
			HeaderRule: "tokens",
			Timeout:    10 * time.Second,
		},
		FailMode: httplimit.FailClosed,
	})
	if err != nil {
		t.Fatalf("httplimit: %v", err)
	}
	handler := limit(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if err := httplimit.Settle(r.Context(), map[string]int64{"tokens": 70}); err != nil {
			log.Print(err)
		}
	}))
	for range 3 {
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/", nil))
		fmt.Printf("%d remaining=%s\n", w.Code, w.Header().Get("X-RateLimit-Remaining"))
	}
	// Output:
	// 200 remaining=90
	// 200 remaining=20
	// 429 remaining=0
}
