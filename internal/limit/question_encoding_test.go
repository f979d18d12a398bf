package limit

import (
	"errors"
	"math"
	"reflect"
	"testing"
	"time"
)

// The bytes are fixed, since a release must talk to the next.
const (
	encodedQuestion = "\x0a\x05\x14\xd0\x0f\x02\x03key\x03api"
	encodedAnswer   = "\x02\x14\x06\xd0\x0f\x01\x08\x0a"
)

func TestQuestionsAndAnswersKeepTheirForm(t *testing.T) {
	question := Question{Key: []byte("key"), Policy: []byte("api"), ChargesRefusal: true, Peek: true, Cost: -3, Limit: 10, Period: time.Microsecond, Patience: 1}
	answer := Answer{Limited: true, Limit: 10, Remaining: 3, Period: time.Microsecond, RetryAfter: Never, ResetAfter: 4, Wait: 5}
	if q, a := question.Append(nil), answer.Append(nil); string(q) != encodedQuestion || string(a) != encodedAnswer {
		t.Errorf("encoded as %q and %q", q, a)
	}
	for _, laterFields := range []string{"", "\xff\x01more"} {
		var q Question
		var a Answer
		err := errors.Join(q.Decode([]byte(encodedQuestion+laterFields)), a.Decode([]byte(encodedAnswer+laterFields)))
		if err != nil || !reflect.DeepEqual(q, question) || a != answer {
			t.Errorf("with %q: %+v, %+v, %v", laterFields, q, a, err)
		}
	}
	extreme, decoded := Question{Shadow: true, Cost: math.MinInt64, Limit: math.MaxInt64}, Question{}
	if err := decoded.Decode(extreme.Append(nil)); err != nil || !reflect.DeepEqual(decoded, extreme) {
		t.Errorf("got %+v, %v", decoded, err)
	}
}

func TestMalformedQuestionsAndAnswersAreRefused(t *testing.T) {
	const overlong = "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"
	questions := []string{overlong, "\x10" + encodedQuestion[1:], "\x00\x02\x02\x02\x01\x00\x00", "\x00\x02\x02\x02\x00\xff\xff\xff\xff\x0fkey\x00"}
	for size := range encodedQuestion {
		questions = append(questions, encodedQuestion[:size])
	}
	for _, data := range questions {
		if new(Question).Decode([]byte(data)) == nil {
			t.Errorf("%q is taken for a question", data)
		}
	}
	answers := []string{overlong, "\x04" + encodedAnswer[1:]}
	for field := range 7 {
		numbers := make([]int64, 7)
		numbers[field] = -2
		answers = append(answers, string(appendSigned(nil, numbers...)), encodedAnswer[:field+1])
	}
	for _, data := range answers {
		if new(Answer).Decode([]byte(data)) == nil {
			t.Errorf("%q is taken for an answer", data)
		}
	}
}
