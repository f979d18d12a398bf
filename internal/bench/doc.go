// Bench compares cellserver with Redis and prints the result as Markdown.
//
//	go run ./internal/bench [-run regexp]
//
// It needs Linux, two idle cores, and taskset and redis-server 8.8 on PATH. The server under test
// gets the last core that the command may use, and the load generator the first.
//
// Each scenario has two sides, ours and a yardstick, which take turns for a few rounds. A turn
// starts a new server, writes every key once, warms up, and then measures. Every reply is checked.
// In a scenario that loads, a turn times a new server's start on files written beforehand.
// Each figure is the median of its rounds. To add a scenario, add a row in scenarios.go.
package main
