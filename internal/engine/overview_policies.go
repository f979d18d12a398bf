package engine

import (
	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/internal/limit/reload"
	"github.com/cellserver/cellserver/internal/overview"
)

func (e *Engine) overviewPolicyFile() *overview.PolicyFile {
	status, exists := e.PolicyFile()
	if !exists {
		return nil
	}
	file := &overview.PolicyFile{FilesInForce: describeFiles(status)}
	for _, policy := range e.Policies().All() {
		described := overview.Policy{Tally: describeCounts(policy.Name, "", policy.Counts)}
		for _, rule := range policy.Rules {
			described.Rules = append(described.Rules, describeCounts(rule.Name, string(rule.Text), rule.Counts))
		}
		file.Policies = append(file.Policies, described)
	}
	return file
}

func describeFiles(status reload.Status) overview.FilesInForce {
	return overview.FilesInForce{Path: status.Path, Version: status.Version, LoadedAt: status.LoadedAt.Unix(), Failure: failureText(status.Fault)}
}

func describeCounts(name, rule string, counts *limit.Counts) overview.Tally {
	return overview.Tally{
		Name: name, Rule: rule,
		Allowed: counts.Allowed.Load(), Refused: counts.Refused.Load(), ShadowRefused: counts.ShadowRefused.Load(),
	}
}
