// Bench compares cellserver with Redis and prints the result as Markdown.
//
//	go run ./internal/dev/bench [-run regexp]
//
// docs/performance.md gives the method. To add a scenario, add a row in scenarios.go.
// Those of scripts are in traffic/limiters.go, libraries.go and idioms.lua, and those of proxies in gateway.go.
package main
