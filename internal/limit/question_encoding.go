package limit

import (
	"encoding/binary"
	"errors"
	"time"
)

// This is the form in which one node asks another, as docs/cluster-design.md specifies it.
// Bytes after the last field are passed over, since a later release may add some.

// MaxQuestionsSent is how many questions one request between nodes may have.
const MaxQuestionsSent = 1024

const (
	flagChargesRefusal = 1 << iota
	flagShadow
	flagPeek
	knownFlags = 1<<iota - 1
)

var (
	errMalformedQuestion = errors.New("the question is malformed")
	errLaterQuestion     = errors.New("the question needs a later release")
	errMalformedAnswer   = errors.New("the answer is malformed")
)

// Append encodes the question, without its Answer and Err.
func (q *Question) Append(dst []byte) []byte {
	flags := flagIf(q.ChargesRefusal, flagChargesRefusal) | flagIf(q.Shadow, flagShadow) | flagIf(q.Peek, flagPeek)
	dst = appendSigned(dst, flags, q.Cost, q.Limit, int64(q.Period), int64(q.Patience))
	return appendText(appendText(dst, q.Key), q.Policy)
}

// Decode keeps parts of data. A counter's limit and period are checked when it is decided.
func (q *Question) Decode(data []byte) error {
	r := reader{rest: data}
	flags := r.signed()
	if flags&^knownFlags != 0 {
		return errLaterQuestion
	}
	*q = Question{ChargesRefusal: flags&flagChargesRefusal != 0, Shadow: flags&flagShadow != 0, Peek: flags&flagPeek != 0}
	q.Cost, q.Limit = r.signed(), r.signed()
	q.Period, q.Patience = r.duration(), r.duration()
	q.Key, q.Policy = r.text(), r.text()
	if r.err != nil || q.Patience < 0 {
		return errMalformedQuestion
	}
	return nil
}

// Append encodes the answer.
func (a *Answer) Append(dst []byte) []byte {
	return appendSigned(dst, flagIf(a.Limited, 1), a.Limit, a.Remaining, int64(a.Period), int64(a.RetryAfter), int64(a.ResetAfter), int64(a.Wait))
}

// Decode leaves the answer as it is after an error.
func (a *Answer) Decode(data []byte) error {
	r := reader{rest: data}
	limited := r.signed()
	read := Answer{Limited: limited == 1, Limit: r.signed(), Remaining: r.signed()}
	read.Period, read.RetryAfter, read.ResetAfter, read.Wait = r.duration(), r.duration(), r.duration(), r.duration()
	hasNegative := min(limited, read.Limit, read.Remaining) < 0 || min(read.Period, read.ResetAfter, read.Wait) < 0
	if r.err != nil || hasNegative || limited > 1 || read.RetryAfter < Never {
		return errMalformedAnswer
	}
	*a = read
	return nil
}

func flagIf(isSet bool, flag int64) int64 {
	if isSet {
		return flag
	}
	return 0
}

func appendSigned(dst []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		dst = binary.AppendVarint(dst, n)
	}
	return dst
}

func (r *reader) signed() int64 {
	n, size := binary.Varint(r.rest)
	if size <= 0 {
		r.fail()
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

func (r *reader) duration() time.Duration { return time.Duration(r.signed()) }
