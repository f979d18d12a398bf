package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

func TestBadClusterCommandsSayWhatIsWrong(t *testing.T) {
	for line, want := range map[string]string{
		"cluster grow":                       `unknown command "grow"`,
		"cluster status":                     "--etcd is missing",
		"cluster status --etcd a:1":          "--etcd: needs URLs",
		"cluster status --shards 3":          "not defined: --shards",
		"cluster resize --etcd http://a:1":   "--shards needs a number",
		"cluster resize --etcd http://a:1 3": `"3" is not a flag`,
		"cluster drain --etcd http://a:1":    "--node is missing",
		"cluster local --shards 3 --nodes 2": "--nodes must be at least",
		"cluster local --port 65000":         "--port leaves no room",
		"cluster status --etcd https://a:1 --etcd-ca-cert-file /no/such/file": "the certificates for etcd",
	} {
		if _, stderr, status := runToEnd(t, strings.Fields(line)...); status != 1 || !strings.Contains(stderr, want) {
			t.Errorf("%s: status %d and %q, want %q", line, status, stderr, want)
		}
	}
}

func TestADamagedNodeIDStopsStartUp(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "cellserver.node-id"), []byte("cut sh"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, stderr, _ := runToEnd(t, "--dir", dir, "--cluster-etcd", "http://127.0.0.1:1")
	testkit.ExpectParts(t, stderr, "cellserver.node-id does not hold an id")
}
