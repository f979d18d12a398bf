package choosing

import (
	"fmt"
	"html"
	"strings"
)

const (
	barMillis = 100
	evenShare = 10 // requests in a bar at the limiters' rate

	// In pixels.
	barPitch      = 6
	requestHeight = 2
	laneHeight    = 84
	left, top     = 28, 28
	right         = left + end/barMillis*barPitch

	// Middle tones, which show on both light and dark pages.
	grey, blue = "#777e87", "#2f81f7"
)

func xOf(millis int) int { return left + millis*barPitch/barMillis }

// chart draws a lane for the traffic, and below it one for each limiter, all to one scale.
func chart(sent outcome, limiters []outcome) string {
	var b strings.Builder
	bottom := top + (1+len(limiters))*laneHeight
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="13" fill="%s">`+"\n",
		right+left, bottom+28, grey)
	b.WriteString("<title>What each limiter admits from the same traffic</title>\n")
	for _, p := range traffic() {
		drawText(&b, xOf(p.from), top-10, `font-style="italic"`, p.name)
	}
	drawLane(&b, top+laneHeight, sent, sent, grey)
	for i, o := range limiters {
		drawLane(&b, top+(i+2)*laneHeight, sent, o, blue)
	}
	for at := 0; at <= end; at += period {
		drawText(&b, xOf(at), bottom+18, `text-anchor="middle"`, fmt.Sprintf("%d s", at/1000))
	}
	b.WriteString("</svg>\n")
	return b.String()
}

func drawLane(b *strings.Builder, base int, sent, o outcome, colour string) {
	const plotHeight = laneHeight - 30
	drawText(b, left, base-plotHeight-6, `font-weight="bold"`, o.label)
	drawBars(b, base, sent, `fill-opacity="0.22"`)
	drawBars(b, base, o, `fill="`+colour+`"`)

	fmt.Fprintf(b, `<path stroke="%s" stroke-opacity="0.6" d="M%d %dH%d`, grey, left, base, right)
	for at := 0; at <= end; at += period {
		fmt.Fprintf(b, "M%d %dv-%d", xOf(at), base, plotHeight)
	}
	b.WriteString("\"/>\n")

	rate := base - evenShare*requestHeight
	fmt.Fprintf(b, `<path stroke="%s" stroke-dasharray="3 3" d="M%d %dH%d"/>`+"\n", grey, left, rate, right)
	drawText(b, left-5, rate+4, `text-anchor="end"`, fmt.Sprint(evenShare))
}

func drawBars(b *strings.Builder, base int, o outcome, style string) {
	fmt.Fprintf(b, `<path %s d="`, style)
	for at := 0; at < end; at += barMillis {
		if count := o.between(at, at+barMillis); count > 0 {
			fmt.Fprintf(b, "M%d %dv-%dh%dV%[2]dz", xOf(at), base, count*requestHeight, barPitch-1)
		}
	}
	b.WriteString("\"/>\n")
}

func drawText(b *strings.Builder, x, y int, style, text string) {
	fmt.Fprintf(b, `<text x="%d" y="%d" %s>%s</text>`+"\n", x, y, style, html.EscapeString(text))
}
