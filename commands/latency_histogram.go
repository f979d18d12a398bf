package commands

import (
	"fmt"
	"strings"
	"time"

	"github.com/cellserver/cellserver/internal/engine"
)

func latencyHistogram(c *call) error {
	var shown []*command
	histograms := map[*command]engine.Histogram{} // a name may be repeated any number of times
	for cmd := range withSubcommands(namedCommands(c)) {
		if _, known := histograms[cmd]; !known {
			histograms[cmd] = c.Histogram(cmd).ByDoubling()
		}
		if histograms[cmd].Calls() > 0 {
			shown = append(shown, cmd)
		}
	}
	c.Out.Map(len(shown))
	for _, cmd := range shown {
		c.Out.BulkString(cmd.Name)
		replyHistogram(c, histograms[cmd])
		if c.Out.Overflowed {
			break
		}
	}
	return nil
}

func replyHistogram(c *call, histogram engine.Histogram) {
	c.Out.Map(2)
	c.Out.BulkString("calls")
	c.Out.Int(histogram.Calls())
	c.Out.BulkString("histogram_usec")
	c.Out.Map(len(histogram))
	for _, bucket := range histogram {
		c.Out.Int(bucket.Longest.Microseconds())
		c.Out.Int(bucket.CallsSoFar)
	}
}

func latencyStatsInfo(c *call, r *report) {
	settings := c.Settings()
	if !settings.LatencyTracking {
		return
	}
	for _, cmd := range c.Engine.Table().All() {
		histogram := c.Histogram(cmd)
		if histogram.Calls() == 0 {
			continue
		}
		var fields []string
		for _, percent := range settings.Percentiles {
			micros := float64(histogram.Percentile(percent)) / float64(time.Microsecond)
			fields = append(fields, fmt.Sprintf("p%s=%.3f", percentileName(percent), micros))
		}
		r.add("latency_percentiles_usec_"+cmd.Name, strings.Join(fields, ","))
	}
}

// percentileName has up to six decimals.
func percentileName(percent float64) string {
	return strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%f", percent), "0"), ".")
}
