package httplimit_test

import (
	"log"
	"net/http"
	"time"

	"github.com/cellserver/cellserver/httplimit"
	"github.com/redis/go-redis/v9"
)

// Each client may make 60 requests a minute, and each path takes 1,000 a second from all clients together.
func Example() {
	client := redis.NewClient(&redis.Options{Addr: "localhost:6379", ReadTimeout: 100 * time.Millisecond})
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
