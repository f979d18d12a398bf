package celltest_test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// They would add many megabytes, and seconds, to the build of each test that embeds the server.
func TestNoImportablePackageNeedsGRPCOrEtcd(t *testing.T) {
	output, err := exec.Command("go", "list", "-deps", ".", "../client", "../httplimit").Output()
	if err != nil || !strings.Contains(string(output), "internal/engine\n") {
		t.Fatalf("%v: %s", err, output)
	}
	if heavy := regexp.MustCompile(`.*(grpc|protobuf|envoyproxy|etcd\.io).*`).FindAll(output, -1); heavy != nil {
		t.Errorf("they import %s", heavy)
	}
}
