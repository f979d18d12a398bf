// Bench compares cellserver with Redis and prints the result as Markdown.
//
//	go run ./internal/dev/bench [-run regexp]
//
// docs/performance.md gives the method. To add a scenario, add a row in scenarios.go.
package main
