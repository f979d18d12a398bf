package engine

import (
	"github.com/cellserver/cellserver/internal/limit/domains"
	"github.com/cellserver/cellserver/internal/overview"
)

func (e *Engine) overviewRatelimit() *overview.Ratelimit {
	status, exists := e.RatelimitFiles()
	if !exists {
		return nil
	}
	files := &overview.Ratelimit{FilesInForce: describeFiles(status)}
	for _, domain := range e.Domains().All() {
		limits := make([]overview.Tally, 0, len(domain.Limits)+1)
		for _, l := range domain.Limits {
			limits = append(limits, describeCounts(l.Place, l.Text(), l.Counts))
		}
		limits = append(limits, describeCounts(domains.OwnLimitsPlace, "", domain.OwnLimits))
		files.Domains = append(files.Domains, overview.Domain{Name: domain.Label, Limits: limits})
	}
	return files
}
