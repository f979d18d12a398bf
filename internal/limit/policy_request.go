package limit

import (
	"bytes"
	"math"
	"slices"
	"time"

	"github.com/cellserver/cellserver/internal/util/words"
	"github.com/cellserver/cellserver/keyspace"
)

// A PolicyRequest is a check of one subject against a policy, or the settling of one.
type PolicyRequest struct {
	Name []byte
	// Key is Name, hashed by the engine.
	Key keyspace.Key
	// At is the moment of the check. That of a renewal is when its lease was taken.
	At int64
	// Request is filled in when this one is decided. Its checks have the names of the rules.
	Request

	policy, id []byte
	costs      []namedCost
	maxWait    time.Duration
	settles    bool
	// question is nil unless the request is a front door's.
	question *Question
	// forces charges a question that has been refused, and so is no decision.
	forces bool
	// textParser is room for reading the rules that a subject's key has.
	textParser parser
	parsed     bool // since the last Reset
}

type namedCost struct {
	rule []byte
	cost int64
}

// Reset empties the request for reuse, and lets go of the arguments.
func (r *PolicyRequest) Reset() {
	if !r.parsed {
		return
	}
	clear(r.Checks[:cap(r.Checks)])
	clear(r.costs[:cap(r.costs)])
	r.begin(nil, nil)
	r.Key, r.parsed = keyspace.Key{}, false
}

func (r *PolicyRequest) begin(name, policy []byte) {
	r.Name, r.policy, r.id, r.costs = name, policy, nil, r.costs[:0]
	r.maxWait, r.Peek, r.settles, r.parsed = 0, false, false, true
	r.question, r.forces = nil, false
}

// ParseCheck reads the arguments of CL.CHECK, from the key on, and keeps parts of them.
func (r *PolicyRequest) ParseCheck(args [][]byte) error {
	r.begin(args[0], args[1])
	p := parser{words: args[2:]}
	r.parseOptions(&p)
	return p.end()
}

// CheckPeeks is Peeks for ParseCheck.
func CheckPeeks(args [][]byte) bool { return hasPeek(args[2:]) }

// ParseSettle is ParseCheck for CL.SETTLE.
func (r *PolicyRequest) ParseSettle(args [][]byte) error {
	r.begin(args[0], args[1])
	r.settles = true
	p := parser{words: args[2:]}
	r.At = p.moment("at_ms")
	r.parseOptions(&p)
	return p.end()
}

func (r *PolicyRequest) parseOptions(p *parser) {
	for hasID, hasMaxWait := false, false; p.hasMore(); {
		switch {
		case p.nextIs("COST"):
			p.at++
			r.parseCost(p)
		case p.takeWord("ID", &hasID):
			r.id = p.leaseID()
		case r.settles:
			return
		case p.takeWord("MAXWAIT", &hasMaxWait):
			r.maxWait = millis(p.integer("MAXWAIT", 0, maxMillis))
		case !p.takeWord("PEEK", &r.Peek):
			return
		}
	}
}

func (r *PolicyRequest) parseCost(p *parser) {
	rule := p.word("COST", "the name of a rule and a number")
	cost := p.integer("COST", math.MinInt64, math.MaxInt64)
	switch {
	case slices.ContainsFunc(r.costs, func(c namedCost) bool { return bytes.Equal(c.rule, rule) }):
		p.fail("the COST of '%s' is given twice", words.Quote(rule))
	case len(r.costs) == maxAccounts:
		p.fail("more costs are given than a subject can have rules")
	}
	r.costs = append(r.costs, namedCost{rule, cost})
}
