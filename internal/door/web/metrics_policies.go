package web

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/cellserver/cellserver/internal/overview"
)

func (s *series) addPolicyFile(file *overview.PolicyFile) {
	s.addFilesInForce("policy_file", file.FilesInForce)

	// Each is described once, since a file may have thousands of rules.
	checks := counterFamily("policy_decisions_total", "Decisions of CL.CHECK, and for proxies.", "policy", "result")
	shadowed := counterFamily("policy_shadow_refusals_total", "Allowed checks that a SHADOW rule would have refused.", "policy")
	verdicts := counterFamily("policy_rule_decisions_total", "Checks that a rule of a policy allowed, refused, or as a SHADOW would have refused.", "policy", "rule", "result")
	for _, policy := range file.Policies {
		s.count(checks, policy.Allowed, policy.Name, "allowed")
		s.count(checks, policy.Refused, policy.Name, "refused")
		s.count(shadowed, policy.ShadowRefused, policy.Name)
		for _, rule := range policy.Rules {
			s.countVerdicts(verdicts, policy.Name, rule)
		}
	}
}

// addFilesInForce tells of what a setting names, and the server follows.
func (s *series) addFilesInForce(setting string, files overview.FilesInForce) {
	s.gauge(setting+"_info", "Always 1. The version is the start of the SHA-256 of what is in force.", 1, prometheus.Labels{"version": files.Version})
	s.gauge(setting+"_loaded_timestamp_seconds", "When that version was put in force.", float64(files.LoadedAt), nil)
	s.flag(setting+"_failing", "Whether a file is now bad or missing, so that an older version stays in force.", files.Failure != "")
}

// countVerdicts is for a policy's rule, or a domain's limit.
func (s *series) countVerdicts(family *prometheus.Desc, owner string, tally overview.Tally) {
	s.count(family, tally.Allowed, owner, tally.Name, "allowed")
	s.count(family, tally.Refused, owner, tally.Name, "refused")
	s.count(family, tally.ShadowRefused, owner, tally.Name, "shadow_refused")
}

func counterFamily(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(namespace+"_"+name, help, labels, nil)
}

func (s *series) count(family *prometheus.Desc, value int64, labelValues ...string) {
	*s = append(*s, prometheus.MustNewConstMetric(family, prometheus.CounterValue, float64(value), labelValues...))
}
