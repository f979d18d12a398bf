package web

import "github.com/cellserver/cellserver/internal/overview"

func (s *series) addGateway(g *overview.Gateway, inCluster bool) {
	requests := counterFamily("gateway_requests_total", "Requests of proxies.", "route", "result")
	for _, route := range g.Routes {
		s.count(requests, route.Allowed, route.Name, "allowed")
		s.count(requests, route.Refused, route.Name, "refused")
		s.count(requests, route.Invalid, route.Name, "invalid")
		s.count(requests, route.Failed, route.Name, "failed")
	}
	s.gauge("gateway_connections", "Open connections to the gateway ports.", float64(g.Connections), nil)
	rejected := counterFamily("gateway_rejected_connections_total", "Connections to the gateway ports that were turned away.", "cause")
	s.count(rejected, g.RejectedForAccess, "access")
	s.count(rejected, g.RejectedForCapacity, "capacity")
	s.counter("gateway_unknown_domain_requests_total", "Requests that passed because no file has their domain.", g.UnknownDomainRequests, nil)
	if inCluster {
		s.counter("gateway_forwarded_decisions_total", "Decisions that another node was asked for.", g.Forwarded, nil)
	}
}

func (s *series) addRatelimit(files *overview.Ratelimit) {
	s.addFilesInForce("ratelimit_config", files.FilesInForce)
	s.gauge("ratelimit_domains", "Domains in the files in force.", float64(len(files.Domains)), nil)
}

func (s *series) addLimits(busiest *busiestLimits) {
	s.flag("ratelimit_limits_incomplete", "Whether there are limits that have no series.", busiest.MoreLimits > 0)
	decisions := counterFamily("ratelimit_decisions_total", "Descriptors that a limit allowed, refused, or as a shadow would have refused.", "domain", "limit", "result")
	for _, domain := range busiest.Domains {
		for _, limit := range domain.Limits {
			s.countVerdicts(decisions, domain.Name, limit)
		}
	}
}
