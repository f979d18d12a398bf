//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/cellserver/cellserver/internal/dev/bench/traffic"
	"github.com/cellserver/cellserver/internal/dev/testkit"
)

var errNotInstalled = errors.New("something that it needs is not installed")

// A library is one use of a limiter of the client tests. A sample program there lets it create
// a key and use it, and the benchmark repeats what it sent.
type library struct {
	name string // as the sample knows it
	// install puts the sample in an empty folder, and returns its command.
	install   func(clients, dir string) ([]string, error)
	reply     replyPattern
	fillReply replyPattern // if not the same
}

func libraryScenarios() (list []scenario) {
	const (
		allowed     = "*4\r\n:1\r\n:#\r\n$2\r\n-1\r\n$#\r\n~\r\n"
		countAndTTL = "*2\r\n:#\r\n:#\r\n"
	)
	for _, l := range []library{
		{name: "redis-rate", install: installGo, reply: allowed},
		{name: "redis-rate-at-most", install: installGo, reply: allowed},
		{name: "ulule", install: installGo, reply: countAndTTL},
		{name: "ulule-peek", install: installGo, reply: "*2\r\n:1\r\n:#\r\n", fillReply: countAndTTL},
		{name: "throttled", install: installGo, reply: ":1\r\n", fillReply: "~\r\n"},
		{name: "flexible-ioredis", install: installNode, reply: countAndTTL},
		{name: "flexible-node-redis", install: installNode, reply: countAndTTL},
	} {
		s := scriptScenario("library-"+l.name, workload{})
		s.learn = l.learn
		list = append(list, s)
	}
	return list
}

func installGo(clients, dir string) ([]string, error) {
	sample := filepath.Join(dir, "sample")
	return []string{sample}, runIn(clients, "go", "build", "-o", sample, "./sample")
}

func installNode(clients, dir string) ([]string, error) {
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(clients, "node"))); err != nil {
		return nil, err
	}
	err := runIn(dir, "npm", "ci", "--ignore-scripts", "--omit=optional", "--no-audit", "--no-fund", "--prefer-offline")
	return []string{"node", "sample.js"}, err
}

func runIn(dir string, command ...string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return nil
}

func (l library) learn(server *testkit.Process) (workload, error) {
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return workload{}, fmt.Errorf("%w: go list: %w", errNotInstalled, err)
	}
	dir, err := os.MkdirTemp("", "cellserver-bench-")
	if err != nil {
		return workload{}, err
	}
	defer os.RemoveAll(dir)
	sample, err := l.install(filepath.Join(strings.TrimSpace(string(module)), "compat_test", "clients"), dir)
	if err != nil {
		return workload{}, fmt.Errorf("%w: %w", errNotInstalled, err)
	}
	sent, err := record(server.Addr, func() error { return runIn(dir, append(sample, server.Addr, l.name, traffic.KeyWord)...) })
	if err != nil {
		return workload{}, err
	}
	return l.replay(sent)
}

// replay loads every script that was sent, fills with the first request for the key, and measures the last.
func (l library) replay(sent [][]string) (work workload, err error) {
	var onKey [][]string
	for _, command := range sent {
		switch strings.ToUpper(command[0]) {
		case "SCRIPT":
			work.setup = append(work.setup, command)
		case "EVAL":
			work.setup = append(work.setup, []string{"SCRIPT", "LOAD", command[1]})
		}
		if strings.Contains(strings.Join(command, " "), traffic.KeyWord) {
			onKey = append(onKey, command)
		}
	}
	if len(onKey) == 0 || !strings.HasPrefix(strings.ToUpper(onKey[len(onKey)-1][0]), "EVAL") {
		return work, fmt.Errorf("the library did not end with a script: %q", sent)
	}
	work.fill = request{command: onKey[0], reply: cmp.Or(l.fillReply, l.reply)}
	work.measured = request{command: onKey[len(onKey)-1], reply: l.reply}
	return work, nil
}
