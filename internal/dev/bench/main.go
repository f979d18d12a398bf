//go:build linux

package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

const serverPackage = "github.com/cellserver/cellserver/cmd/cellserver"

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	// A signal takes effect between turns, so that temporary files are removed.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if len(args) == 3 && args[0] == floorArgument {
		return runFloor(ctx, args[1], args[2])
	}
	o, err := parseOptions(args)
	if err != nil {
		return err
	}
	chosen, err := o.chosenScenarios()
	if err != nil {
		return err
	}
	if o.redis == "" && o.before == "" {
		if o.redis, err = testkit.FindRedis(); err != nil {
			return err
		}
	}
	if o.cellserver == "" {
		dir, err := os.MkdirTemp("", "cellserver-bench-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		o.cellserver = filepath.Join(dir, "cellserver")
		if output, err := exec.Command("go", "build", "-pgo=auto", "-o", o.cellserver, serverPackage).CombinedOutput(); err != nil {
			return fmt.Errorf("go build: %w\n%s", err, output)
		}
	}
	return benchmark(ctx, o, chosen)
}

func benchmark(ctx context.Context, o options, chosen []scenario) error {
	machine, machineErr := describeMachine()
	ours, oursErr := versionOf(o.cellserver)
	theirs, theirsErr := versionOf(cmp.Or(o.before, o.redis))
	cores, coresErr := claimCores()
	if err := errors.Join(machineErr, oursErr, theirsErr, coresErr); err != nil {
		return err
	}
	// A scenario that fails does not cost the figures of the others.
	var results []result
	var failures error
	for _, s := range chosen {
		r, err := compare(ctx, o, s, cores.server)
		if err == nil {
			results = append(results, r)
			continue
		}
		if errors.Is(err, errNotInstalled) && ctx.Err() == nil {
			fmt.Fprintf(os.Stderr, "%s is skipped: %v\n", s.name, err)
			continue
		}
		failures = errors.Join(failures, fmt.Errorf("%s: %w", s.name, err))
		if ctx.Err() != nil {
			break
		}
	}
	fmt.Printf("- Machine: %s\n- Ours: %s\n- Yardstick: %s\n", machine, ours, theirs)
	fmt.Printf("- Method: server on core %d, load on core %d, %d connections, %d keys of 21 bytes, median of %d turns (%d at a fixed rate) of up to %v\n",
		cores.server, cores.generator, o.connections, o.keys, o.rounds, o.rounds*latencyRounds, o.duration)
	if slices.ContainsFunc(results, func(r result) bool { return r.scenario.ours.clustered }) {
		fmt.Printf("- Cluster: %s\n", describeCluster())
	}
	writeFigures(os.Stdout, results)
	writeCallers(os.Stdout, results)
	writeSnapshots(os.Stdout, results)
	writeLoads(os.Stdout, results)
	writeMemory(os.Stdout, results)
	writeTrials(os.Stdout, results)
	writeGoals(os.Stdout, results)
	if o.chart == "" || failures != nil {
		return failures
	}
	var chart bytes.Buffer
	writeChart(&chart, results)
	return os.WriteFile(o.chart, chart.Bytes(), 0o644)
}

func versionOf(binary string) (string, error) {
	output, err := exec.Command(binary, "--version").Output()
	if err != nil {
		return "", fmt.Errorf("%s --version: %w", binary, err)
	}
	return strings.TrimSpace(string(output)), nil
}

// compare alternates the two sides, so that a change in the machine's speed falls on both.
func compare(ctx context.Context, o options, s scenario, core int) (result, error) {
	if s.against == ratelimit && o.ratelimit == "" {
		return result{}, fmt.Errorf("%w: name envoyproxy/ratelimit's binary with -ratelimit", errNotInstalled)
	}
	if s.learn != nil {
		err := withServer(testkit.Program{Path: o.cellserver}, func(server *testkit.Process) (err error) {
			s.ours, err = s.learn(server)
			return err
		})
		if err != nil {
			return result{}, err
		}
		s.yardstick = s.ours
	}
	paths := [...]string{redis: o.redis, valkey: o.valkey, itself: o.cellserver, earlierBuild: o.before,
		floor: fmt.Sprintf("/proc/%d/exe", os.Getpid()), ratelimit: o.ratelimit}
	side := func(server rival, work workload) turn {
		t := turn{options: o, runs: server, kind: s.kind, work: work, pace: s.pace, trial: s.trial}
		t.program = testkit.Program{Path: paths[server], Flags: s.flags, Prefix: []string{"taskset", "-c", strconv.Itoa(core)}}
		t.keys, t.connections = cmp.Or(work.keys, o.keys), cmp.Or(s.connections, o.connections)
		t.duration *= time.Duration(max(s.longer, 1))
		return t
	}
	sides := [2]turn{side(itself, s.ours), side(s.against, s.yardstick)}
	if s.kind.loads() {
		dir, err := os.MkdirTemp("", "cellserver-bench-")
		if err != nil {
			return result{}, err
		}
		defer os.RemoveAll(dir)
		if err := saveData(&sides[0], &sides[1], dir); err != nil {
			return result{}, err
		}
	}
	var rounds [2][]figures
	for round := range o.roundsAt(s.pace) {
		seen, err := runRound(sides)
		if ctx.Err() != nil {
			return result{}, context.Cause(ctx)
		}
		if err != nil {
			return result{}, err
		}
		for i, f := range seen {
			fmt.Fprintf(os.Stderr, "%s, round %d, %s: %s\n", s.name, round+1, [2]string{"ours", "yardstick"}[i], summary(s.kind, f))
			rounds[i] = append(rounds[i], f)
		}
	}
	return result{s, medians(rounds[0]), medians(rounds[1])}, nil
}

// runRound leaves a server alone on its core where latency or elapsed time is what counts.
func runRound(sides [2]turn) (seen [2]figures, err error) {
	if sides[0].kind == calling || sides[0].kind == serving && sides[0].pace.pipeline > 0 {
		return interleave(sides)
	}
	if seen[0], err = sides[0].run(); err == nil {
		seen[1], err = sides[1].run()
	}
	return seen, err
}
