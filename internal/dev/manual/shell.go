package manual

import (
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/dev/testkit"
	"github.com/cellserver/cellserver/internal/util/words"
)

// PollInterval is the time between two looks at a state that a server reaches by itself.
const PollInterval = 5 * time.Millisecond

var (
	assignment = regexp.MustCompile(`^(?:export )?(\w+)=(\S+)$`)
	function   = regexp.MustCompile(`^(\w+)\(\) \{ (.*); \}$`)
	loop       = regexp.MustCompile(`^for i in \{1\.\.(\d+)\}; do (.*); done$`)
)

// A Call is one run of a program.
type Call struct {
	Args  []string
	Input string
	Piped bool // whether the output goes to another program, and not to the terminal
}

// A Program stands in for one that the reader has, and returns its output.
type Program func(Call) (string, error)

// A Shell knows as much of bash as the guides use: variables, functions of one argument, counted loops, pipes and jobs.
type Shell struct {
	// Programs are all that a page may run. A test adds those that start servers.
	Programs map[string]Program
	// Ports maps each port that a page shows to the one that the test uses. No other can be reached.
	Ports map[string]string

	t         *testing.T
	variables map[string]string
	functions map[string]string
	jobs      []chan string
}

// NewShell moves the test into an empty folder.
func NewShell(t *testing.T) *Shell {
	t.Chdir(t.TempDir())
	s := &Shell{Ports: map[string]string{}, t: t, variables: map[string]string{}, functions: map[string]string{}}
	s.Programs = map[string]Program{"redis-cli": s.redisCLI, "curl": s.curl, "wait": s.wait, "grep": grep, "mkdir": mkdir, "cp": cp}
	return s
}

// Follow runs each line of the page's console blocks that begins with "$ ". The lines below it must be its output.
func (s *Shell) Follow(page Page) {
	s.t.Helper()
	for _, block := range page.Blocks(s.t, "console") {
		steps := strings.Split("\n"+block, "\n$ ")
		if steps[0] != "" {
			s.t.Fatalf("a block does not begin with a command:\n%s", block)
		}
		for _, step := range steps[1:] {
			line, want, _ := strings.Cut(step, "\n")
			s.Expect(line, want)
		}
	}
}

// Expect runs one line. Like a reader, it repeats a look at the state of replication until that is as shown, and what a server that is loading has refused.
func (s *Shell) Expect(line, want string) {
	s.t.Helper()
	var got string
	want = strings.TrimSpace(want)
	testkit.Poll(testkit.DefaultTimeout, PollInterval, func() bool {
		got = strings.TrimSpace(s.run(line))
		mayChange := strings.Contains(line, "INFO replication") || strings.HasPrefix(got, "(error) LOADING")
		return got == want || !mayChange
	})
	if got != want {
		s.t.Fatalf("$ %s\n%s\nbut the page shows:\n%s", line, got, want)
	}
}

// Jobs returns how many commands are in the background.
func (s *Shell) Jobs() int { return len(s.jobs) }

func (s *Shell) run(line string) string {
	if match := assignment.FindStringSubmatch(line); match != nil {
		s.variables[match[1]] = match[2]
		return ""
	}
	if match := function.FindStringSubmatch(line); match != nil {
		s.functions[match[1]] = match[2]
		return ""
	}
	if match := loop.FindStringSubmatch(line); match != nil {
		count, err := strconv.Atoi(match[1])
		check(s.t, err)
		var output strings.Builder
		for range count {
			output.WriteString(s.run(match[2]))
		}
		return output.String()
	}
	if command, inBackground := strings.CutSuffix(line, " &"); inBackground {
		args := s.expand(command)
		output := make(chan string, 1)
		go func() { output <- s.pipeline(args, "") }()
		s.jobs = append(s.jobs, output)
		return ""
	}
	return s.pipeline(s.expand(line), "")
}

// expand splits a line into words, with variables and a function's call replaced.
func (s *Shell) expand(line string) []string {
	line = os.Expand(line, func(name string) string { return s.variables[name] })
	split, closed := words.Split(nil, []byte(line))
	if !closed || len(split) == 0 {
		s.t.Fatalf("cannot read %q", line)
	}
	var args []string
	for _, word := range split {
		args = append(args, string(word))
	}
	if body, defined := s.functions[args[0]]; defined {
		s.variables["1"] = args[1]
		return append(s.expand(body), args[2:]...)
	}
	return args
}

// pipeline gives a failure as output, which no page shows.
func (s *Shell) pipeline(args []string, input string) string {
	var rest []string
	if bar := slices.Index(args, "|"); bar >= 0 {
		args, rest = args[:bar], args[bar+1:]
	}
	program, known := s.Programs[args[0]]
	if !known {
		return "the test has no " + args[0]
	}
	output, err := program(Call{Args: args[1:], Input: input, Piped: rest != nil})
	if err != nil {
		return args[0] + " failed: " + err.Error()
	}
	output = strings.ReplaceAll(output, "\r\n", "\n")
	if rest == nil {
		return output
	}
	return s.pipeline(rest, output)
}

func (s *Shell) wait(Call) (string, error) {
	var output strings.Builder
	for _, job := range s.jobs {
		output.WriteString(<-job)
	}
	s.jobs = nil
	return output.String(), nil
}
