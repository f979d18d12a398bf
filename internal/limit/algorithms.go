package limit

import (
	"math"
	"slices"
	"strings"
	"time"
)

// An Algorithm is the letter that marks its state.
type Algorithm byte

// The algorithms that callers name in Go.
const (
	Bucket  Algorithm = 'B'
	Leaky   Algorithm = 'L'
	Fixed   Algorithm = 'F'
	Sliding Algorithm = 'S'
)

// descriptors has an entry for each algorithm. Parsing, errors, the command's
// syntax and the check of a state's header follow from it.
var descriptors = []descriptor{
	{
		word: "BUCKET", tag: Bucket, decide: (*Rule).decideBucket, adoptsThrottle: true,
		defaults: func(r *Rule) { r.Capacity = r.Count },
		options: []option{
			{word: "CAPACITY", operand: "n", least: 1, most: math.MaxInt64, set: func(r *Rule, n int64) { r.Capacity = n }},
			{word: "WARMUP", operand: "ms", least: 1, most: maxMillis, set: func(r *Rule, n int64) { r.Warmup = millis(n) }},
		},
		valid: func(r *Rule) bool { return r.Capacity > 0 && 0 <= r.Warmup && r.Warmup <= MaxDuration },
	},
	{
		word: "LEAKY", tag: Leaky, decide: (*Rule).decideBucket,
		options: []option{
			{word: "QUEUE", operand: "n", most: math.MaxInt64 - 1, required: true, set: func(r *Rule, n int64) { r.Capacity = n + 1 }},
		},
		valid: func(r *Rule) bool { return r.Capacity > 0 && r.Warmup == 0 },
	},
	{word: "FIXED", tag: Fixed, decide: (*Rule).decideFixed},
	{
		word: "SLIDING", tag: Sliding, decide: (*Rule).decideSliding,
		defaults: func(r *Rule) { r.Cells = 10 },
		options: []option{
			{word: "CELLS", operand: "n", least: 1, most: MaxCells, set: func(r *Rule, n int64) { r.Cells = int(n) }},
			{word: "WEIGHTED", set: func(r *Rule, _ int64) { r.Weighted = true }},
		},
		valid: func(r *Rule) bool { return 0 < r.Cells && r.Cells <= MaxCells },
	},
}

// commonOptions go with any algorithm.
var commonOptions = []option{
	{word: "COST", operand: "n", least: math.MinInt64, most: math.MaxInt64, set: func(r *Rule, n int64) { r.Cost = n }},
}

type descriptor struct {
	word    string // in capital letters
	tag     Algorithm
	options []option
	// decide is [Rule.Decide], for a state that is missing or has this algorithm's header.
	decide func(r *Rule, d *Decision, dst, state []byte, now int64) (next []byte, err error)
	// defaults sets the options that are not zero if left out. It is nil if there are none.
	defaults func(*Rule)
	// valid checks the options of a rule that was not parsed. It is nil if there are none.
	valid func(*Rule) bool
	// adoptsThrottle means that decide also takes the state of CL.THROTTLE.
	adoptsThrottle bool
}

type option struct {
	word        string // in capital letters
	operand     string // the name of the number that follows, or empty if none does
	least, most int64
	required    bool
	set         func(r *Rule, n int64)
}

const maxMillis = int64(MaxDuration / time.Millisecond)

func millis(n int64) time.Duration { return time.Duration(n) * time.Millisecond }

// descriptor is nil if there is no such algorithm.
func (a Algorithm) descriptor() *descriptor {
	for i := range descriptors {
		if descriptors[i].tag == a {
			return &descriptors[i]
		}
	}
	return nil
}

// String is the algorithm's word in a command, or empty if there is no such algorithm.
func (a Algorithm) String() string {
	if kind := a.descriptor(); kind != nil {
		return kind.word
	}
	return ""
}

func algorithmWords() (all []string) {
	for _, kind := range descriptors {
		all = append(all, kind.tag.String())
	}
	return all
}

// RuleSyntax describes a rule's words, in the notation of the command table.
func RuleSyntax() string {
	var options []option
	for _, kind := range descriptors {
		options = append(options, kind.options...)
	}
	parts := []string{"<" + strings.Join(algorithmWords(), " | ") + "> count period_ms"}
	for _, o := range append(options, commonOptions...) {
		part := "[" + strings.TrimSpace(o.word+" "+o.operand) + "]"
		if !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, " ")
}
