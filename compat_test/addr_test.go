package compat_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

func TestTranscriptsAtAddr(t *testing.T) {
	if *addrFlag == "" {
		t.Skip("runs with -addr HOST:PORT")
	}
	result, err := surveyServer(t, *addrFlag)
	if err != nil {
		t.Fatal(err)
	}
	fmt.Print(result)
	if len(result.failed) > 0 {
		t.Errorf("the replies to %d commands differ", len(result.failed))
	}
}

// survey is how a server did on the transcripts, by command.
type survey struct {
	passed, failed map[string]int
	firstFailure   map[string]string
	leftOut        []string
}

// surveyServer replays the transcripts against any server that has nothing to lose.
func surveyServer(t *testing.T, addr string) (*survey, error) {
	t.Helper()
	conn := testkit.Connect(t, addr)
	info, err := conn.Info()
	if err != nil {
		return nil, fmt.Errorf("cannot tell whether %s is empty: %w", addr, err)
	}
	if holdsKeys(info) || conn.Must("DBSIZE").Int > 0 {
		return nil, fmt.Errorf("%s holds keys, and each case starts with FLUSHALL: use an empty server", addr)
	}
	_, isOurs := info["cellserver_version"]
	s := &survey{passed: map[string]int{}, failed: map[string]int{}, firstFailure: map[string]string{}}
	for _, tr := range loadTranscripts(t) {
		if tr.oursOnly() && !isOurs {
			s.leftOut = append(s.leftOut, tr.name)
			continue
		}
		for _, c := range tr.cases {
			for _, protocol := range protocols() {
				s.count(tr.name, c.playOnRealClock(t, addr, protocol))
			}
		}
	}
	connect(t, addr, 2).Must("FLUSHALL")
	return s, nil
}

func holdsKeys(info map[string]string) bool {
	for name, value := range info {
		if strings.HasPrefix(name, "db") && strings.HasPrefix(value, "keys=") {
			return true
		}
	}
	return false
}

func (s *survey) count(file string, outcomes []outcome) {
	for _, o := range outcomes {
		command := strings.ToUpper(o.args[0])
		if !o.failed() {
			s.passed[command]++
			continue
		}
		s.failed[command]++
		if s.failed[command] == 1 {
			s.firstFailure[command] = o.describe(file)
		}
		if strings.HasPrefix(o.got, "-ERR unknown command") {
			return // the rest of the case would blame other commands
		}
	}
}

func (s *survey) String() string {
	var text strings.Builder
	commands := slices.AppendSeq(slices.Collect(maps.Keys(s.passed)), maps.Keys(s.failed))
	slices.Sort(commands)
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "command\tsame\tdifferent")
	for _, command := range slices.Compact(commands) {
		fmt.Fprintf(table, "%.30s\t%d\t%d\n", joinWords([]string{command}), s.passed[command], s.failed[command])
	}
	table.Flush()
	for _, command := range slices.Sorted(maps.Keys(s.firstFailure)) {
		fmt.Fprintf(&text, "\n%s\n", s.firstFailure[command])
	}
	if len(s.leftOut) > 0 {
		fmt.Fprintf(&text, "\nLeft out, since the server is not cellserver: %s\n", strings.Join(s.leftOut, ", "))
	}
	return text.String()
}

func TestSurveyRefusesAServerThatHoldsKeys(t *testing.T) {
	addr := runOurs(t)
	conn := connect(t, addr, 2)
	conn.Must("SELECT", "7")
	conn.Must("SET", "precious", "1")
	if _, err := surveyServer(t, addr); err == nil || !strings.Contains(err.Error(), "holds keys") {
		t.Errorf("got the error %v", err)
	}
	if conn.Must("GET", "precious").Text != "1" {
		t.Error("the key is gone")
	}
}

func TestSurveyOfOurServerLeavesNothingOutOrBehind(t *testing.T) {
	addr := runFrozen(t)
	result, err := surveyServer(t, addr)
	if err != nil {
		t.Fatal(err)
	}
	if len(result.leftOut) > 0 || len(result.failed) > 0 || result.passed["CL.THROTTLE"] == 0 {
		t.Error(result)
	}
	if info, err := connect(t, addr, 2).Info(); err != nil || holdsKeys(info) {
		t.Errorf("INFO afterwards: %v, %v", info, err)
	}
}

func TestSurveyOfPlainRedisNamesWhatItLacks(t *testing.T) {
	result, err := surveyServer(t, testkit.RunRedis(t).Addr)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Contains(result.leftOut, "corrected.txt") || result.failed["CL.THROTTLE"] == 0 || result.passed["SET"] == 0 {
		t.Error(result)
	}
}
