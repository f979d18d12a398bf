// Package choosing draws the chart and fills the table of docs/choosing.md, from a running server.
package choosing

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cellserver/cellserver/celltest"
	"github.com/cellserver/cellserver/internal/dev/testkit"
)

var update = flag.Bool("update", false, "rewrite the chart and the table of docs/choosing.md")

// All times are in milliseconds from the start of a period.
const (
	period = 1000
	end    = 13 * period
)

// phase is a stretch of evenly spaced requests.
type phase struct {
	name            string
	from, to, every int
}

func (p phase) arrivals() []int {
	var times []int
	for at := p.from; at < p.to; at += p.every {
		times = append(times, at)
	}
	return times
}

func traffic() []phase {
	return []phase{{"Light use", 0, 1000, 50}, {"Burst across an edge", 2600, 3400, 4}, {"Overload", 7000, 12000, 5}}
}

func commands() []string {
	return []string{
		"CL.THROTTLE key 99 100 1",
		"CL.LIMIT 1 key BUCKET 100 1000",
		"CL.LIMIT 1 key BUCKET 100 1000 WARMUP 3000",
		"CL.LIMIT 1 key LEAKY 100 1000 QUEUE 50",
		"CL.LIMIT 1 key FIXED 100 1000",
		"CL.LIMIT 1 key SLIDING 100 1000",
		"CL.LIMIT 1 key SLIDING 100 1000 WEIGHTED",
	}
}

// outcome is what one limiter made of the traffic.
type outcome struct {
	label       string
	passed      []int // when each allowed request went ahead, after any wait
	perPhase    []int
	longestWait int
}

func unlimited() outcome {
	o := outcome{label: "Requests sent"}
	for _, p := range traffic() {
		o.passed = append(o.passed, p.arrivals()...)
		o.perPhase = append(o.perPhase, len(p.arrivals()))
	}
	return o
}

func drive(t *testing.T, command string) outcome {
	const limitedAt, waitAt = 0, 5 // places in the reply; CL.THROTTLE's has no wait
	srv := celltest.Run(t)
	srv.Freeze()
	start := srv.Now().Truncate(period * time.Millisecond).Add(period * time.Millisecond)
	conn := testkit.Connect(t, srv.Addr())

	o := outcome{label: strings.TrimPrefix(command, "CL.LIMIT 1 key ")}
	for _, p := range traffic() {
		before := len(o.passed)
		for _, at := range p.arrivals() {
			srv.FastForward(start.Add(time.Duration(at) * time.Millisecond).Sub(srv.Now()))
			reply := conn.Must(strings.Fields(command)...).Items
			if reply[limitedAt].Int == 1 {
				continue
			}
			wait := 0
			if len(reply) > waitAt {
				wait = int(reply[waitAt].Int)
			}
			o.passed = append(o.passed, at+wait)
			o.longestWait = max(o.longestWait, wait)
		}
		o.perPhase = append(o.perPhase, len(o.passed)-before)
	}
	slices.Sort(o.passed)
	return o
}

// between counts the requests that went ahead at from or later, and before to.
func (o outcome) between(from, to int) int {
	first, _ := slices.BinarySearch(o.passed, from)
	last, _ := slices.BinarySearch(o.passed, to)
	return last - first
}

func (o outcome) mostInOnePeriod() int {
	most := 0
	for _, at := range o.passed {
		most = max(most, o.between(at, at+period))
	}
	return most
}

func table(sent outcome, limiters []outcome) string {
	var b strings.Builder
	row := func(label string, o outcome) {
		fmt.Fprintf(&b, "| %s |", label)
		for _, count := range o.perPhase {
			fmt.Fprintf(&b, " %d |", count)
		}
		fmt.Fprintf(&b, " %d | %d ms |\n", o.mostInOnePeriod(), o.longestWait)
	}
	b.WriteString("| Allowed by |")
	for _, p := range traffic() {
		fmt.Fprintf(&b, " %s |", p.name)
	}
	fmt.Fprintf(&b, " Most in any second | Longest wait |\n%s|\n", strings.Repeat("|---", len(traffic())+3))
	row("No limiter", sent)
	for _, o := range limiters {
		row("`"+o.label+"`", o)
	}
	return b.String()
}

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func keepCurrent(t *testing.T, path, want string) {
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if read(t, path) != want {
		t.Errorf("%s is out of date: run go test ./internal/dev/choosing -update", path)
	}
}

func TestPageShowsWhatTheServerAdmits(t *testing.T) {
	const (
		pagePath = "../../../docs/choosing.md"
		opening  = "<!-- Generated, with the chart, by: go test ./internal/dev/choosing -update -->\n\n"
		closing  = "\n<!-- End of the generated table. -->\n"
	)
	var limiters []outcome
	for _, command := range commands() {
		limiters = append(limiters, drive(t, command))
	}
	keepCurrent(t, "../../../docs/choosing.svg", chart(unlimited(), limiters))

	head, rest, _ := strings.Cut(read(t, pagePath), opening)
	_, tail, found := strings.Cut(rest, closing)
	if !found {
		t.Fatalf("%s must have its table between %q and %q", pagePath, opening, closing)
	}
	keepCurrent(t, pagePath, head+opening+table(unlimited(), limiters)+closing+tail)
}
