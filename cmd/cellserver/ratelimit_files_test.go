package main

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
	"github.com/cellserver/cellserver/internal/overview"
)

const planLimits = `domain: shop
descriptors:
  - {key: user, rate_limit: {policy: free, shadow_mode: true}}
  - key: plan
    value: pro
    rate_limit: {unlimited: true}
    descriptors: [{key: route, rate_limit: {unit: day, requests_per_unit: 6}}]
`

func newPlanFolder(t *testing.T) (folder string) {
	t.Helper()
	folder = t.TempDir()
	writeShopLimits(t, folder, planLimits)
	return folder
}

func TestABadRatelimitFolderStopsTheStartAndFailsTheCheck(t *testing.T) {
	folder := newPlanFolder(t)
	want := "ratelimit-config: " + filepath.Join(folder, "shop.yaml") + ":3: there is no policy 'free', since the server has no policy-file"
	for _, args := range [][]string{{"--port", testkit.LastingPort(t)}, {"check"}, {"check", t.TempDir()}} {
		_, stderr, status := runToEnd(t, append(args, "--ratelimit-config", folder)...)
		if status != 1 || !strings.Contains(stderr, want) {
			t.Errorf("%v: status %d, output %q", args, status, stderr)
		}
	}
}

func TestCheckReadsTheRatelimitFolderWithThePolicies(t *testing.T) {
	folder := newPlanFolder(t)
	stdout, stderr, status := runToEnd(t, "check", "--ratelimit-config", folder, "--policy-file", writePolicies(t, t.TempDir(), plans))
	if status != 0 {
		t.Errorf("status %d, output %q", status, stderr)
	}
	testkit.ExpectParts(t, stdout, "ok: 2 policies", "shop.yaml:3: shadow_mode has no effect here", "ok: 3 limits of 1 domains in "+folder)
}

func TestTheRatelimitFolderIsShownAndFollowsThePolicies(t *testing.T) {
	t.Parallel() // each change takes a second
	folder, policyFolder := newPlanFolder(t), t.TempDir()
	s := runWithHTTP(t, "--ratelimit-config", folder, "--policy-file", writePolicies(t, policyFolder, plans))
	files := s.status().Ratelimit
	want := []overview.Domain{{Name: "shop", Limits: []overview.Tally{
		{Name: "user", Rule: "policy free"}, {Name: "plan=pro", Rule: "unlimited"}, {Name: "plan=pro,route", Rule: "6 per day"}, {Name: "(own limits)"},
	}}}
	if files.Path != folder || files.Failure != "" || !reflect.DeepEqual(files.Domains, want) {
		t.Errorf("got %+v", files)
	}
	testkit.ExpectParts(t, s.Must("INFO", "policies").Text,
		"ratelimit_domains:1\r\n", "ratelimit_limits:3\r\n", "ratelimit_config_version:"+files.Version, "ratelimit_config_failing:0")

	writePolicies(t, policyFolder, "policies: {}")
	s.awaitStatus("the fault", func(o overview.Snapshot) bool {
		return strings.HasSuffix(o.Ratelimit.Failure, "there is no policy 'free'")
	})
	testkit.ExpectParts(t, s.Must("INFO", "policies").Text, "ratelimit_limits:3\r\n", "ratelimit_config_failing:1")
}
