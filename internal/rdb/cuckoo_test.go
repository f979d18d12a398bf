package rdb

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/cuckoo"
	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// cuckooBody is a filter with one item, and with a sub-filter of the same number of buckets for each string.
func cuckooBody(version, buckets, bucketSize, expansion uint64, slots ...string) string {
	body := "\x07" + string(appendNumber(nil, 0x3016e5a289821400+version))
	body += unsignedFields(uint64(len(slots)), buckets, 1, 0, bucketSize, 20, expansion)
	for _, text := range slots {
		body += unsignedFields(buckets) + "\x05" + text
	}
	return body + "\x00"
}

func TestCuckooSlotsThatSpellANumber(t *testing.T) {
	k, err := DecodePayload(payloadOf(cuckooBody(4, 2, 2, 1, "\xc1"+littleEndian(1234, 2), stored("abcd"))), 0, testLimit)
	check(t, err)
	if got := AppendPayload(nil, &k); !bytes.Equal(got, payloadOf(cuckooBody(4, 2, 2, 1, stored("1234"), stored("abcd")))) || LeastPayloadSize(&k) != 8 {
		t.Errorf("the payload is %q, of at least %d bytes", got, LeastPayloadSize(&k))
	}
}

func TestOtherCuckooFiltersAreNamed(t *testing.T) {
	for body, words := range map[string]string{
		cuckooBody(3, 2, 2, 1, stored("abcd")): "encoding 3",
		cuckooBody(5, 2, 2, 1, stored("abcd")): "encoding 5",
		cuckooBody(4, 2, 2, 3, stored("abcd")): "parameters",
	} {
		s := mustLoad(t, withChecksum("REDIS0009\x07\x01f"+body[1:]+"\x00\x01k\x01v\xff"))
		if len(s.keys) != 1 || len(s.skipped) != 1 || !strings.Contains(s.skipped[0], words) {
			t.Errorf("%s: %d keys, skipped %q", words, len(s.keys), s.skipped)
		}
	}
}

func TestImpossibleCuckooFilters(t *testing.T) {
	for _, body := range []string{
		cuckooBody(4, 2, 2, 1), cuckooBody(4, 0, 2, 1, stored("")), cuckooBody(4, 2, 0, 1, stored("")),
		cuckooBody(4, 2, 2, 1, stored("abc")), cuckooBody(4, 2, 2, 1, stored("abcde")), cuckooBody(4, 2, 1<<16+2, 1, stored("abcd")),
		cuckooBody(4, 2, 2, 2, stored("abcd"), stored("abcdefgh")), cuckooBody(4, 1<<24, 2, 1, stored("abcd")),
	} {
		var err error
		allocated := testkit.AllocatedBy(func() { _, err = DecodePayload(payloadOf(body), 0, testLimit) })
		if _, damaged := errors.AsType[*DamageError](err); !damaged || allocated > 1<<20 {
			t.Errorf("%q gave %v, and took %d bytes", body, err, allocated)
		}
	}
	if _, err := DecodePayload(payloadOf(cuckooBody(4, 2, 2, 1, stored("abcd"))), 0, 3); !errors.Is(err, cuckoo.ErrTooLarge) {
		t.Errorf("past the limit: %v", err)
	}
}
