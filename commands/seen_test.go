package commands

import (
	"strconv"
	"time"

	"github.com/cellserver/cellserver/internal/seen"
)

// seenParts is the stored form of a filter that holds the numbers below count, until the year 2096.
func seenParts(count int) (parts []string) {
	terms := seen.Terms{Window: time.Minute, ErrorRate: 0.001}
	filter := seen.New(7, terms)
	var hashes seen.Hashes
	for i := range count {
		hashes = hashes.Append(filter.Seed(), []byte(strconv.Itoa(i)))
	}
	filter.Record(4e18, terms, hashes, func(bool) {})
	for _, part := range filter.Parts() {
		parts = append(parts, string(part))
	}
	return parts
}
