package vfs

import (
	"go/build"
	"slices"
	"testing"
)

func TestANewerGoLeavesTheRuntimeAlone(t *testing.T) {
	for _, test := range []struct {
		releases []string
		want     string
	}{
		{[]string{"go1.26"}, "slow_linux.go"},
		{[]string{"go1.26", "go1.27"}, "slow_portable.go"},
	} {
		target := build.Context{GOOS: "linux", GOARCH: "amd64", Compiler: "gc", ReleaseTags: test.releases}
		files := slices.DeleteFunc([]string{"slow_linux.go", "slow_portable.go"}, func(name string) bool {
			built, err := target.MatchFile(".", name)
			return err != nil || !built
		})
		if !slices.Equal(files, []string{test.want}) {
			t.Errorf("%v builds %v", test.releases, files)
		}
	}
}
