package limit

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/cellserver/cellserver/internal/limit/calendar"
)

// An Algorithm is the letter that marks its state.
type Algorithm byte

// The algorithms that callers name in Go.
const (
	Bucket     Algorithm = 'B'
	Leaky      Algorithm = 'L'
	Fixed      Algorithm = 'F'
	Sliding    Algorithm = 'S'
	Quota      Algorithm = 'Q'
	Concurrent Algorithm = 'C'
)

// descriptors has an entry for each algorithm. Parsing, errors, the command's
// syntax and the check of a state's header follow from it.
var descriptors = []descriptor{
	{
		word: "BUCKET", tag: Bucket, decide: (*Rule).decideBucket, inspect: inspectBucket, adoptsThrottle: true,
		defaults: func(r *Rule) { r.Capacity = r.Count },
		options: []option{
			{word: "CAPACITY", operand: aNumber, least: 1, most: math.MaxInt64, set: func(r *Rule, n int64) { r.Capacity = n }},
			{word: "WARMUP", operand: aDuration, set: func(r *Rule, n int64) { r.Warmup = millis(n) }},
		},
	},
	{
		word: "LEAKY", tag: Leaky, decide: (*Rule).decideBucket, inspect: inspectBucket,
		options: []option{
			{word: "QUEUE", operand: aNumber, most: math.MaxInt64 - 1, required: true, set: func(r *Rule, n int64) { r.Capacity = n + 1 }},
		},
	},
	{word: "FIXED", tag: Fixed, decide: (*Rule).decideFixed, inspect: inspectFixed},
	{
		word: "SLIDING", tag: Sliding, decide: (*Rule).decideSliding, inspect: inspectSliding,
		defaults: func(r *Rule) { r.Cells = 10 },
		options: []option{
			{word: "CELLS", operand: aNumber, least: 1, most: MaxCells, set: func(r *Rule, n int64) { r.Cells = int(n) }},
			{word: "WEIGHTED", set: func(r *Rule, _ int64) { r.Weighted = true }},
		},
	},
	{
		word: "QUOTA", tag: Quota, decide: (*Rule).decideQuota, inspect: inspectQuota, dated: true,
		options: []option{{word: "TZ", operand: aZone}, {word: "STARTS", operand: aStart}},
	},
	{
		word: "CONCURRENT", tag: Concurrent, decide: (*Rule).decideConcurrent, inspect: inspectConcurrent,
		options: []option{{word: "ID", operand: anID, required: true, ofCall: true}},
	},
}

// commonOptions go with any algorithm.
var commonOptions = []option{
	{word: "COST", operand: aNumber, least: math.MinInt64, most: math.MaxInt64, set: func(r *Rule, n int64) { r.Cost = n }, ofCall: true},
	{word: "SHADOW", set: func(r *Rule, _ int64) { r.Shadow = true }},
	{word: "PENALTY", operand: aDuration, set: func(r *Rule, n int64) { r.Penalty = millis(n) }},
	{word: "UPTO", operand: aDuration, set: func(r *Rule, n int64) { r.PenaltyUpTo = millis(n) }},
}

type descriptor struct {
	word    string // in capital letters
	tag     Algorithm
	options []option
	// decide is [Rule.Decide], for a state that is missing or has this algorithm's header.
	decide func(r *Rule, d *Decision, dst, state []byte, now int64) (next []byte, err error)
	// inspect tells what a state with this algorithm's header can tell. The rule is zero unless a policy's key has it.
	inspect func(report *RuleReport, r *Rule, state []byte, now int64) error
	// defaults sets the options that are not zero if left out. It is nil if there are none.
	defaults func(*Rule)
	// adoptsThrottle means that decide also takes the state of CL.THROTTLE.
	adoptsThrottle bool
	// dated means that a calendar's unit stands in place of the period.
	dated bool
}

type option struct {
	word        string // in capital letters
	operand     operand
	least, most int64 // of aNumber
	required    bool
	// ofCall means that the option is not part of a policy's rule, but comes with each check.
	ofCall bool
	// set is nil for the operands that the parser puts in their place itself.
	set func(r *Rule, n int64)
}

// An operand is what follows an option's word.
type operand uint8

const (
	nothing operand = iota
	aNumber
	aDuration
	aStart
	aZone
	anID
)

func (o operand) String() string { return [...]string{"", "n", "ms", "n", "zone", "id"}[o] }

const maxMillis = int64(MaxDuration / time.Millisecond)

func millis(n int64) time.Duration { return time.Duration(n) * time.Millisecond }

var descriptorsByTag = func() (byTag [256]*descriptor) {
	for i := range descriptors {
		byTag[descriptors[i].tag] = &descriptors[i]
	}
	return byTag
}()

// descriptor is nil if there is no such algorithm.
func (a Algorithm) descriptor() *descriptor { return descriptorsByTag[a] }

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

func unitWords() (all []string) {
	for _, unit := range calendar.Units {
		all = append(all, unit.Word)
	}
	return all
}

// RuleSyntax describes a rule's words, in the notation of the command table.
func RuleSyntax() string {
	var options []option
	for _, kind := range descriptors {
		options = append(options, kind.options...)
	}
	parts := []string{"<" + strings.Join(algorithmWords(), " | ") + "> count <period_ms | " + strings.Join(unitWords(), " | ") + ">"}
	for _, o := range append(options, commonOptions...) {
		part := "[" + strings.TrimSpace(o.word+" "+o.operand.String()) + "]"
		if !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, " ")
}
