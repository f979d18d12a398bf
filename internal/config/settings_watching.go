package config

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/cellserver/cellserver/internal/util/number"
)

// Watching is the settings of SLOWLOG and LATENCY.
type Watching struct {
	SlowerThan       int64 // microseconds
	SlowLogLength    int64
	LatencyThreshold int64 // milliseconds
	LatencyTracking  bool
	Percentiles      []float64
}

func watchingSettings() []Setting {
	return []Setting{
		{Name: "slowlog-log-slower-than", Alias: "commandlog-execution-slower-than", Default: "10000", Live: true,
			Help:  "The microseconds from which a command enters SLOWLOG; -1 is never. Under 1000, every command is timed.",
			field: func(s *Settings) field { return integer{&s.SlowerThan, -1, math.MaxInt64} }},
		{Name: "slowlog-max-len", Alias: "commandlog-slow-execution-max-len", Default: "128", Live: true, Help: "How many commands SLOWLOG keeps.",
			field: func(s *Settings) field { return integer{&s.SlowLogLength, 0, math.MaxInt64} }},
		{Name: "latency-monitor-threshold", Default: "0", Live: true,
			Help:  "The milliseconds from which a command counts for LATENCY LATEST; 0 is never.",
			field: func(s *Settings) field { return integer{&s.LatencyThreshold, 0, math.MaxInt64} }},
		{Name: "latency-tracking", Default: "yes", Live: true, Help: "Keeps the times for LATENCY HISTOGRAM and INFO latencystats.",
			field: func(s *Settings) field { return boolean{&s.LatencyTracking} }},
		{Name: "latency-tracking-info-percentiles", Default: "50 99 99.9", Live: true, Help: "The percentiles that INFO latencystats shows.",
			field: func(s *Settings) field { return percentiles{&s.Percentiles} }},
	}
}

type percentiles struct{ value *[]float64 }

func (f percentiles) String() string {
	var words []string
	for _, percentile := range *f.value {
		words = append(words, strconv.FormatFloat(percentile, 'f', -1, 64))
	}
	return strings.Join(words, " ")
}

func (f percentiles) Set(value string) error {
	*f.value = nil
	for word := range strings.FieldsSeq(value) {
		percentile, ok := number.ParseFloat([]byte(word))
		switch {
		case !ok:
			return redisError("Invalid latency-tracking-info-percentiles parameters")
		case percentile < 0 || percentile > 100:
			return errors.New("latency-tracking-info-percentiles parameters should sit between [0.0,100.0]")
		}
		*f.value = append(*f.value, percentile)
	}
	return nil
}
