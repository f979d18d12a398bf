package main

import (
	"net"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/manual"
	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// newReader returns a shell in which cellserver is this program. The command returns once the server is ready, with its clock frozen.
func newReader(t *testing.T) *manual.Shell {
	program, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	shell := manual.NewShell(t)
	for _, port := range []string{"6379", "6380", "7000", "8080", "9121"} {
		shell.Ports[port] = testkit.LastingPort(t)
	}
	shell.Programs["cellserver"] = func(c manual.Call) (string, error) {
		args, port := c.Args, "6379"
		if i := slices.Index(args, "--port"); i >= 0 {
			port = args[i+1]
		}
		// A page that asks for the test clock must stop it too.
		freezesItself := slices.Contains(args, "--test-clock")
		args = append(slices.Clone(args), "--port", port, "--test-clock", "yes")
		testkit.Run(t, testkit.Program{Path: program, Addr: "127.0.0.1:" + shell.Ports[port], Flags: shell.WithTestPorts(args)})
		if !freezesItself {
			shell.Expect("redis-cli -p "+port+" CL.CLOCK FREEZE", "OK")
		}
		return "", nil
	}
	return shell
}

func saveAs(t *testing.T, name, content string) {
	t.Helper()
	if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestGuideInTheReadme(t *testing.T) {
	page := manual.Read(t, "../../README.md")
	shell := newReader(t)
	shell.Expect("cellserver", "")
	shell.Follow(page)
}

func TestGuideToReplacingRedisCell(t *testing.T) {
	page := manual.Read(t, "../../docs/replace-redis-cell.md")
	t.Run("cellserver stands in for Redis", func(t *testing.T) {
		shell := newReader(t)
		shell.Expect("cellserver", "")
		shell.Follow(page)
	})
	t.Run("Redis", func(t *testing.T) {
		redis := testkit.RunRedis(t, "--repl-diskless-sync", "no")
		shell := newReader(t)
		_, shell.Ports["6379"], _ = net.SplitHostPort(redis.Addr)
		shell.Follow(page)
	})
}

func TestGuideToGateways(t *testing.T) {
	page := manual.Read(t, "../../docs/behind-a-gateway.md")
	policies := page.Blocks(t, "yaml")[0]
	commandLine := strings.TrimPrefix(page.Blocks(t, "console")[0], "$ ")
	// The real proxies are run from that page, by compat_test/proxies.
	manual.ExpectIn(t, "../../docs/proxies.md", policies)
	manual.ExpectIn(t, "../../docs/proxies.md", commandLine)
	shell := newReader(t)
	saveAs(t, "policies.yaml", policies)
	shell.Follow(page)
}

func TestGuideToDeduplicating(t *testing.T) {
	page := manual.Read(t, "../../docs/deduplicate.md")
	newReader(t).Follow(page)
}

func TestGuideToTesting(t *testing.T) {
	page := manual.Read(t, "../../docs/testing.md")
	manual.ExpectIn(t, "../../celltest/guide_test.go", page.Blocks(t, "go")[0])
	newReader(t).Follow(page)
}

func TestGuideToProduction(t *testing.T) {
	page := manual.Read(t, "../../docs/production.md")
	shell := newReader(t)
	saveAs(t, "cellserver.conf", strings.ReplaceAll(page.Blocks(t, "conf")[0], "9121", shell.Ports["9121"]))
	shell.Follow(page)
}
