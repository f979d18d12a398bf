package seen

import (
	"errors"
	"time"

	"github.com/cellserver/cellserver/internal/util/number"
)

const (
	maxWindow = 3650 * 24 * time.Hour
	// minErrorRate is about what the widest entry can hold.
	minErrorRate = 1e-15
)

var (
	errWindow    = errors.New("window_ms must be a whole number from 1 to 315360000000")
	errErrorRate = errors.New("error_rate must be at least 1e-15 and below 1")
)

// Terms are what a call asks for.
type Terms struct {
	Window    time.Duration
	ErrorRate float64
}

func validWindow(millis int64) bool    { return 1 <= millis && millis <= maxWindow.Milliseconds() }
func validErrorRate(rate float64) bool { return minErrorRate <= rate && rate < 1 }

// A Pipeline is what one request leaves for those behind it. The zero value is ready.
type Pipeline struct {
	Lookahead

	// The terms are nearly always those of the request before, and comparing is quicker than parsing.
	terms             Terms
	window, errorRate []byte
}

// ParseTerms reads the two arguments.
func (p *Pipeline) ParseTerms(window, errorRate []byte) (Terms, error) {
	if p.terms.Window != 0 && string(window) == string(p.window) && string(errorRate) == string(p.errorRate) {
		return p.terms, nil
	}
	millis, ok := number.ParseInt(window)
	if !ok || !validWindow(millis) {
		return Terms{}, errWindow
	}
	rate, ok := number.ParseFloat(errorRate)
	if !ok || !validErrorRate(rate) {
		return Terms{}, errErrorRate
	}
	terms := Terms{time.Duration(millis) * time.Millisecond, rate}
	if worthKeeping := len(errorRate) <= 32; worthKeeping {
		p.terms, p.window, p.errorRate = terms, append(p.window[:0], window...), append(p.errorRate[:0], errorRate...)
	}
	return terms, nil
}
