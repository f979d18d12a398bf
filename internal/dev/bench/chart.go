//go:build linux

package main

import (
	"fmt"
	"html"
	"io"
	"slices"
)

// writeChart draws, in SVG, a pair of bars for each scenario that has a title.
func writeChart(w io.Writer, results []result) {
	const width, left, right, top, rowHeight, barHeight = 760, 290, 110, 56, 44, 15
	results = slices.DeleteFunc(slices.Clone(results), func(r result) bool { return r.scenario.title == "" })
	perSecond := func(f figures) float64 { return 1e3 / f[cpuNanosPerRequest] }
	var most float64
	for _, r := range results {
		most = max(most, perSecond(r.ours), perSecond(r.yardstick))
	}
	fmt.Fprintf(w, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13">
<rect width="100%%" height="100%%" fill="white"/>
<text x="16" y="28" font-size="15" font-weight="bold">Million requests per second of server CPU, at pipeline 32</text>
`, width, top+len(results)*rowHeight)
	for i, r := range results {
		y := top + i*rowHeight
		fmt.Fprintf(w, `<text x="%d" y="%d" text-anchor="end">%s</text>`+"\n", left-10, y+barHeight+5, html.EscapeString(r.scenario.title))
		bar := func(y int, f figures, colour, server string) {
			length := perSecond(f) / most * (width - left - right)
			fmt.Fprintf(w, `<rect x="%d" y="%d" width="%.0f" height="%d" fill="%s"/><text x="%.0f" y="%d">%.2f %s</text>`+"\n",
				left, y, length, barHeight, colour, left+length+6, y+barHeight-3, perSecond(f), server)
		}
		bar(y, r.ours, "#1f6fb2", "cellserver")
		bar(y+barHeight+1, r.yardstick, "#b0b0b0", r.scenario.against.String())
	}
	fmt.Fprintln(w, "</svg>")
}
