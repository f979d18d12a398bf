package compat_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

const (
	transcriptDir = "../testdata/conformance"
	// On a real clock, the replies of a case hold only if it is this quick.
	caseTimeLimit = 400 * time.Millisecond
	caseAttempts  = 5
)

type transcript struct {
	name  string
	text  string
	cases []transcriptCase
}

func loadTranscript(t *testing.T, name string) transcript {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(transcriptDir, name))
	if err != nil {
		t.Fatal(err)
	}
	cases, err := parseTranscript(string(text))
	if err != nil || len(cases) == 0 {
		t.Fatalf("%s: %d cases, error %v", name, len(cases), err)
	}
	return transcript{name, string(text), cases}
}

func loadTranscripts(t *testing.T) []transcript {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(transcriptDir, "*.txt"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no transcripts in %s, error %v", transcriptDir, err)
	}
	var transcripts []transcript
	for _, path := range paths {
		transcripts = append(transcripts, loadTranscript(t, filepath.Base(path)))
	}
	return transcripts
}

// oursOnly reports whether no other server may be sent these cases: they crash
// the modules, or they are about what only cellserver does.
func (tr transcript) oursOnly() bool {
	return strings.HasPrefix(tr.name, "corrected") || strings.HasPrefix(tr.name, "cellserver")
}

var moduleWord = regexp.MustCompile(`(?i)\b(cl\.|[bc]f[.-])`)

func (c transcriptCase) needsModules() bool {
	return slices.ContainsFunc(c.exchanges, func(e exchange) bool {
		return slices.ContainsFunc(e.args, moduleWord.MatchString)
	})
}

// outcome is what a server answered to one command of a transcript.
type outcome struct {
	exchange
	protocol int
	got      string
}

func (o outcome) failed() bool { return !o.accepts(o.protocol, o.got) }

func (o outcome) describe(file string) string {
	return fmt.Sprintf("%s:%d (RESP%d): %.200s\n  want %.400s\n  got  %.400s",
		file, o.line, o.protocol, joinWords(o.args), quote(o.replies[o.protocol]), quote(o.got))
}

// play empties the server and sends it the case.
func (c transcriptCase) play(t *testing.T, addr string, protocol int) []outcome {
	t.Helper()
	conn := connect(t, addr, protocol)
	defer conn.Close()
	conn.Must("FLUSHALL")
	outcomes := make([]outcome, len(c.exchanges))
	for i, e := range c.exchanges {
		outcomes[i] = outcome{e, protocol, conn.Ask(e.args...).Wire}
	}
	return outcomes
}

// playOnRealClock plays the case again if it failed and was too slow to count.
func (c transcriptCase) playOnRealClock(t *testing.T, addr string, protocol int) []outcome {
	t.Helper()
	for attempt := 1; ; attempt++ {
		start := time.Now()
		outcomes := c.play(t, addr, protocol)
		if time.Since(start) < caseTimeLimit || attempt == caseAttempts || !slices.ContainsFunc(outcomes, outcome.failed) {
			return outcomes
		}
	}
}

func (tr transcript) reportFirstFailure(t *testing.T, outcomes []outcome) {
	t.Helper()
	for _, o := range outcomes {
		if o.failed() {
			t.Error(o.describe(tr.name))
			return // later differences mostly follow from this one
		}
	}
}

func TestTranscripts(t *testing.T) {
	for _, tr := range loadTranscripts(t) {
		t.Run(tr.name, func(t *testing.T) {
			inBothProtocols(t, func(t *testing.T, protocol int) {
				addr := runFrozen(t)
				for _, c := range tr.cases {
					tr.reportFirstFailure(t, c.play(t, addr, protocol))
				}
			})
		})
	}
}

// TestTranscriptsHoldOnRedis keeps a wrong reply from being written into a transcript.
func TestTranscriptsHoldOnRedis(t *testing.T) {
	for _, tr := range slices.DeleteFunc(loadTranscripts(t), transcript.oursOnly) {
		t.Run(tr.name, func(t *testing.T) {
			inBothProtocols(t, func(t *testing.T, protocol int) {
				redis := testkit.RunRedis(t)
				for _, c := range tr.cases {
					if !c.needsModules() {
						tr.reportFirstFailure(t, c.playOnRealClock(t, redis.Addr, protocol))
					}
				}
			})
		})
	}
}

func TestRecordTranscript(t *testing.T) {
	if *recordFlag == "" {
		t.Skip("runs with -record NAME.txt")
	}
	tr := loadTranscript(t, filepath.Base(*recordFlag))
	if tr.oursOnly() || slices.ContainsFunc(tr.cases, transcriptCase.needsModules) {
		t.Fatalf("%s cannot be recorded from a plain Redis", tr.name)
	}
	redis := testkit.RunRedis(t)
	recorded := map[int]string{} // the reply lines, by the line number of their command
	for _, c := range tr.cases {
		resp2, resp3 := c.play(t, redis.Addr, 2), c.play(t, redis.Addr, 3)
		for i, e := range c.exchanges {
			recorded[e.line] = replyLines(resp2[i], resp3[i])
		}
	}
	var text strings.Builder
	for i, line := range strings.Split(strings.TrimRight(tr.text, "\r\n"), "\n") {
		if !strings.HasPrefix(line, "<") && !strings.HasPrefix(line, "3<") {
			text.WriteString(line + "\n" + recorded[i+1])
		}
	}
	if err := os.WriteFile(filepath.Join(transcriptDir, tr.name), []byte(text.String()), 0o644); err != nil {
		t.Fatal(err)
	}
}

// replyLines keeps a prefix that still holds, since the rest of that reply may vary.
func replyLines(resp2, resp3 outcome) string {
	mark, in2, in3 := "<", resp2.got, resp3.got
	if resp2.isPrefix && !resp2.failed() && !resp3.failed() {
		mark, in2, in3 = "<^", resp2.replies[2], resp3.replies[3]
	}
	lines := mark + " " + quote(in2) + "\n"
	if in3 != in2 {
		lines += "3< " + quote(in3) + "\n"
	}
	return lines
}
