package config

import (
	"slices"
	"strings"
)

// moduleSettings belong to the modules that Redis bundles. They are hidden, so
// that no tool concludes from CONFIG GET * that the modules are here.
func moduleSettings() (rows []Setting) {
	add := func(f form, namesAndDefaults string) {
		for pair := range slices.Chunk(strings.Fields(namesAndDefaults), 2) {
			rows = append(rows, foreign(pair[0], strings.Trim(pair[1], `"`), f).hidden())
		}
	}
	add(atLeast(0), `
		search-_numeric-ranges-parents 0
		search-bg-index-sleep-gap 100
		search-cursor-max-idle 300000
		search-default-dialect 1
		search-fork-gc-clean-threshold 100
		search-fork-gc-retry-interval 5
		search-fork-gc-run-interval 30
		search-fork-gc-sleep-before-exit 0
		search-gc-scan-size 100
		search-index-cursor-limit 128
		search-max-aggregate-results 2147483648
		search-max-doctablesize 1000000
		search-max-prefix-expansions 200
		search-max-search-results 1000000
		search-min-operation-workers 4
		search-min-phonetic-term-len 3
		search-min-prefix 2
		search-min-stem-len 4
		search-multi-text-slop 100
		search-threads 20
		search-tiered-hnsw-buffer-limit 1024
		search-timeout 500
		search-topology-validation-timeout 30000
		search-union-iterator-heap 20
		search-vss-max-resize 0
		search-workers 0
		search-workers-priority-bias-threshold 1
		ts-chunk-size-bytes 4096
		ts-ignore-max-time-diff 0
		ts-num-threads 3
		ts-retention-policy 0`)
	add(yesOrNo(), `
		search-_free-resource-on-thread yes
		search-_numeric-compress no
		search-_print-profile-clock yes
		search-_prioritize-intersect-union-children no
		search-no-gc no
		search-no-mem-pools no
		search-partial-indexed-docs no
		search-raw-docid-encoding no`)
	add(anyText(), `
		search-ext-load ""
		search-friso-ini ""
		search-on-timeout fail
		ts-compaction-policy ""
		ts-duplicate-policy block
		ts-encoding compressed
		ts-ignore-max-val-diff 0`)
	return rows
}
