package clients_test

import (
	"log"
	"os"
	"sync"
	"testing"
)

// nodeProject is a copy of the folder node with its packages. Tests share it, because installing takes seconds.
var nodeProject struct {
	dir       string
	install   sync.Once
	installed bool
}

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "cellserver-node-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	nodeProject.dir = dir
	m.Run()
}

func needNodeProject(t *testing.T) (dir string) {
	t.Helper()
	need(t, "node", "--version")
	nodeProject.install.Do(func() {
		check(t, os.CopyFS(nodeProject.dir, os.DirFS("node")))
		run(t, nodeProject.dir, "npm", "ci", "--ignore-scripts", "--omit=optional", "--no-audit", "--no-fund", "--prefer-offline")
		nodeProject.installed = true
	})
	if !nodeProject.installed {
		t.Fatal("npm ci failed in an earlier test")
	}
	return nodeProject.dir
}
