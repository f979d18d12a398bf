package compat_test

import (
	"path/filepath"
	"slices"
	"testing"
)

// Nobody reads the key, so it is the sweep that tells the subscriber.
func TestAFileThatAsksForExpiryEventsGetsThem(t *testing.T) {
	path, err := filepath.Abs("../testdata/reports/keyspace-events.conf")
	if err != nil {
		t.Fatal(err)
	}
	server := build(t).start(t, "--include "+path)
	listener := connect(t, server.Addr, 2)
	listener.Must("SUBSCRIBE", "__keyevent@0__:expired")
	server.Must("SET", "session", "1", "PX", "1")
	if message, err := listener.Receive(); err != nil || !slices.Contains(message.Texts(), "session") {
		t.Errorf("%q, %v", message.Wire, err)
	}
}
