package web

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/cellserver/cellserver/internal/overview"
)

func (s *series) addSeenCounts(counts overview.SeenCounts) {
	const items = "Items that CL.SEEN has recorded, by its answer."
	s.counter("seen_items_total", items, counts.New, prometheus.Labels{"result": "new"})
	s.counter("seen_items_total", items, counts.Seen, prometheus.Labels{"result": "seen"})
	const failures = "Calls of CL.SEEN that recorded nothing, because memory was full or the key had reached its size limit."
	s.counter("seen_errors_total", failures, counts.FailedForMemory, prometheus.Labels{"cause": "oom"})
	s.counter("seen_errors_total", failures, counts.FailedForSize, prometheus.Labels{"cause": "size"})
}

func (s *series) addSeenKeys(keys []overview.SeenKey) {
	named := namedKeys{}
	for _, k := range keys {
		if labels, isFirst := named.labels(k.DB, k.Key); isFirst {
			s.gauge("seen_key_items", "Items that a key of CL.SEEN remembers.", float64(k.Items), labels)
			s.gauge("seen_key_size_bytes", "Memory that a key of CL.SEEN takes.", float64(k.Size), labels)
		}
	}
}
