// Webhooks receives deliveries over HTTP, and handles each event once although its sender repeats it.
// Any number of instances can share one server.
package main

import (
	"context"
	"flag"
	"log"
	"net/http"
	"time"

	"github.com/redis/go-redis/v9"
)

func main() {
	server := flag.String("server", "localhost:6379", "the address of cellserver")
	listen := flag.String("listen", "localhost:8080", "the address to receive webhooks on")
	flag.Parse()
	log.SetFlags(0)
	if err := run(*server, *listen); err != nil {
		log.Fatal(err)
	}
}

func run(server, listen string) error {
	rdb := connect(server)
	defer rdb.Close()
	handler, err := newReceiver(rdb, log.Default(), printEvent)
	if err != nil {
		return err
	}
	httpServer := &http.Server{Addr: listen, Handler: handler, ReadTimeout: 10 * time.Second}
	return httpServer.ListenAndServe()
}

// connect has go-redis heed the deadlines of the claims' commands.
func connect(server string) *redis.Client {
	return redis.NewClient(&redis.Options{Addr: server, ContextTimeoutEnabled: true})
}

// printEvent stands for the real work.
func printEvent(_ context.Context, id string, body []byte) error {
	log.Printf("event %q has %d bytes", id, len(body))
	return nil
}
