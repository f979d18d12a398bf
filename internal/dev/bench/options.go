//go:build linux

package main

import (
	"errors"
	"flag"
	"fmt"
	"regexp"
	"slices"
	"time"
)

// latencyRounds multiplies the turns of a fixed-rate scenario. One pause of a shared machine decides
// a turn's p99.9, so a median of three is mostly chance.
const latencyRounds = 5

// options is the command line.
type options struct {
	filter                                   *regexp.Regexp
	rounds, keys, connections, rate          int
	duration                                 time.Duration
	cellserver, before, redis, valkey, chart string
	ratelimit                                string
}

func parseOptions(args []string) (options, error) {
	o := options{filter: new(regexp.Regexp)}
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	flags.TextVar(o.filter, "run", regexp.MustCompile(""), "run only the scenarios whose names match this `regexp`")
	flags.IntVar(&o.rounds, "rounds", 3, fmt.Sprintf("turns for each side of a scenario; %d times as many at a fixed rate", latencyRounds))
	flags.IntVar(&o.keys, "keys", 1_000_000, "keys in the server")
	flags.IntVar(&o.connections, "connections", 50, "connections to the server")
	flags.IntVar(&o.rate, "rate", 40_000, "requests per second in fixed-rate scenarios")
	flags.DurationVar(&o.duration, "duration", 2*time.Second, "how long a turn measures")
	flags.StringVar(&o.cellserver, "cellserver", "", "measure this `binary` instead of building ./cmd/cellserver")
	flags.StringVar(&o.before, "before", "", "compare with this earlier `binary` of cellserver, under the same load, in place of any yardstick")
	flags.StringVar(&o.redis, "redis", "", "compare with this `binary` instead of the Redis 8.8 on PATH")
	flags.StringVar(&o.valkey, "valkey", "valkey-server", "the `binary` of the scenarios that compare with Valkey")
	flags.StringVar(&o.ratelimit, "ratelimit", "", "the `binary` of envoyproxy/ratelimit, without which gateway-grpc-ratelimit is skipped")
	flags.StringVar(&o.chart, "chart", "", "draw the result in this SVG `file`")
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	switch {
	case flags.NArg() > 0:
		return o, fmt.Errorf("unexpected argument %q: choose scenarios with -run", flags.Arg(0))
	case min(o.rounds, o.keys, o.connections, o.rate) < 1:
		return o, errors.New("-rounds, -keys, -connections and -rate must be at least 1")
	case o.keys > maxKeys/10:
		return o, fmt.Errorf("-keys must be at most %d, since some scenarios take ten times as many", maxKeys/10)
	case o.duration < 10*clockTick:
		return o, fmt.Errorf("-duration must be at least %v, since CPU time is counted in steps of %v", 10*clockTick, clockTick)
	}
	return o, nil
}

func (o options) roundsAt(p pace) int {
	if p.rate > 0 {
		return o.rounds * latencyRounds
	}
	return o.rounds
}

func (o options) chosenScenarios() ([]scenario, error) {
	all := scenarios(o.rate, o.keys)
	var names []string
	for _, s := range all {
		names = append(names, s.name)
	}
	chosen := slices.DeleteFunc(all, func(s scenario) bool { return !o.filter.MatchString(s.name) })
	if len(chosen) == 0 {
		return nil, fmt.Errorf("-run %q matches none of %v", o.filter, names)
	}
	if o.before != "" {
		for i := range chosen {
			chosen[i].compareWithEarlierBuild()
		}
	}
	return chosen, nil
}
