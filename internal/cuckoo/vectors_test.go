package cuckoo

import (
	"encoding/hex"
	"encoding/json"
	"os"
	"testing"
)

// The compatibility suite runs the file's filters, since they are given as commands.
func TestHashesAreRedisBlooms(t *testing.T) {
	text, err := os.ReadFile("../../testdata/migration/cuckoo-vectors.json")
	check(t, err)
	var vectors struct {
		Hashes []struct {
			Input       string
			Fingerprint byte
			Buckets     [2]uint16
		}
	}
	if err := json.Unmarshal(text, &vectors); err != nil || len(vectors.Hashes) == 0 {
		t.Fatalf("%d hashes, error %v", len(vectors.Hashes), err)
	}
	for _, want := range vectors.Hashes {
		item, err := hex.DecodeString(want.Input)
		check(t, err)
		m := markOf(item)
		if buckets := [2]uint16{uint16(m.hash), uint16(m.otherHash())}; m.fingerprint != want.Fingerprint || buckets != want.Buckets {
			t.Errorf("%q has the fingerprint %d and the buckets %v, want %v", item, m.fingerprint, buckets, want)
		}
	}
}
