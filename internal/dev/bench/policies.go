//go:build linux

package main

import (
	"crypto/sha1"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

//go:embed plan.lua
var planScript string

// planFile has limits so high that every call is allowed, and so slow that each rule's state lasts.
const planFile = `policies:
  plan:
    rules:
      requests: SLIDING 1000000 10m
      tokens: BUCKET 1000000 7000d
      monthly: QUOTA 1000000000 MONTH TZ Europe/Berlin
`

func policyScenarios(throttle workload) []scenario {
	const allowed = "\r\n:0\r\n:#\r\n:#\r\n:-1\r\n:#\r\n"
	const reply = "*5\r\n:0\r\n:-1\r\n:0\r\n:#\r\n*3\r\n" +
		"*6\r\n$8\r\nrequests" + allowed + "*6\r\n$6\r\ntokens" + allowed + "*6\r\n$7\r\nmonthly" + allowed
	check := repeat(newRequest("CL.CHECK {key} plan", reply))
	withCosts := repeat(newRequest("CL.CHECK {key} plan COST tokens 1000 COST monthly 1000", reply))
	check.policies, withCosts.policies = planFile, planFile

	monthEnd := time.Now().AddDate(0, 1, 0).UnixMilli()
	call := fmt.Sprintf("EVALSHA %x 1 {key} 1000000 600000 1000000 604800000000 1000000000 %d 1000", sha1.Sum([]byte(planScript)), monthEnd)
	script := repeat(newRequest(call, "*4\r\n:0\r\n:#\r\n:#\r\n:#\r\n"))
	script.setup = [][]string{{"SCRIPT", "LOAD", planScript}}

	pipelined := pace{pipeline: 32}
	return []scenario{
		{name: "policy-check", pace: pipelined, ours: check, yardstick: throttle, against: itself, goals: []goal{cpuRatio(2.5)}},
		{name: "policy-costs", pace: pipelined, ours: withCosts, yardstick: throttle, against: itself, goals: []goal{cpuRatio(2.5)}},
		{name: "policy-script", pace: pipelined, ours: withCosts, yardstick: script},
	}
}

func (t turn) withPolicyFile(use func(*testkit.Process) error) error {
	return withFile("policies.yaml", t.work.policies, func(path string) error {
		return withServer(withFlags(t.program, "--policy-file", path), use)
	})
}

// withFile gives use the path of a file that is alone in a temporary folder. The name may have folders of its own.
func withFile(name, text string, use func(path string) error) error {
	dir, err := os.MkdirTemp("", "cellserver-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		return err
	}
	return use(path)
}
