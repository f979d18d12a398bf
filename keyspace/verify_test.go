//go:build invariants

package keyspace

import (
	"os"
	"os/exec"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
	"github.com/cellserver/cellserver/internal/value"
)

// A broken invariant ends the process, so the test runs itself in another.
func TestAnUnreportedChangeBreaksAnInvariant(t *testing.T) {
	const isChild = "CELLSERVER_TEST_CHILD"
	if os.Getenv(isChild) != "" {
		run(t, overwriteAFieldAndDenyIt)
		return
	}
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), isChild+"=1")
	output, err := child.CombinedOutput()
	if err == nil {
		t.Error("the process went on")
	}
	testkit.ExpectParts(t, string(output), "a hash was changed, and the change was not reported")
}

// The length and the memory stay the same, so only the contents can tell.
func overwriteAFieldAndDenyIt(_ *testing.T, f *fixture) {
	hash := new(value.Hash)
	hash.Set([]byte("field"), []byte("old"))
	f.SetObject(f.key("k"), hash, NoExpiry)
	f.Edit(f.key("k"), func() bool {
		hash.Set([]byte("field"), []byte("new"))
		return false
	})
}
