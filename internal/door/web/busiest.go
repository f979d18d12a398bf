package web

import (
	"slices"

	"github.com/cellserver/cellserver/internal/overview"
)

const (
	// limitsInStatus bounds what the page fetches each second.
	limitsInStatus = 50
	// limitsInMetrics bounds a scrape, which allocates 4 KB for each.
	limitsInMetrics = 5000
)

// busiestLimits is ratelimit's files with only the busiest limits, and the domains of those.
type busiestLimits struct {
	overview.Ratelimit
	MoreDomains int `json:"moreDomains"`
	MoreLimits  int `json:"moreLimits"`
}

// findBusiest keeps the files' order, so that the page's rows stay in place. It does not change files, which requests share.
func findBusiest(files *overview.Ratelimit, places int) *busiestLimits {
	if files == nil {
		return nil
	}
	shown := &busiestLimits{Ratelimit: *files}
	shown.Domains = nil
	least, ties := leastShown(files.Domains, places)
	for _, domain := range files.Domains {
		var limits []overview.Tally
		for _, limit := range domain.Limits {
			switch count := decided(limit); {
			case count > least:
				limits = append(limits, limit)
			case count == least && ties > 0:
				limits = append(limits, limit)
				ties--
			default:
				shown.MoreLimits++
			}
		}
		if limits != nil {
			shown.Domains = append(shown.Domains, overview.Domain{Name: domain.Name, Limits: limits})
		}
	}
	shown.MoreDomains = len(files.Domains) - len(shown.Domains)
	return shown
}

// leastShown is the count of the last limit that has a place, and how many with just that count have one.
func leastShown(domains []overview.Domain, places int) (least int64, ties int) {
	var counts []int64
	for _, domain := range domains {
		for _, limit := range domain.Limits {
			counts = append(counts, decided(limit))
		}
	}
	if len(counts) == 0 {
		return 0, 0
	}
	slices.Sort(counts)
	highest := counts[max(len(counts)-places, 0):]
	ties, _ = slices.BinarySearch(highest, highest[0]+1)
	return highest[0], ties
}

func decided(limit overview.Tally) int64 { return limit.Allowed + limit.Refused + limit.ShadowRefused }
