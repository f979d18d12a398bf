package rdb

import (
	"encoding/binary"
	"errors"
	"strings"
	"testing"
)

func littleEndian(n, width int) string {
	return string(binary.LittleEndian.AppendUint64(nil, uint64(n))[:width])
}

func ziplistOf(entries ...string) string {
	var body string
	tail, previous := 10, 0
	for _, entry := range entries {
		if previous < 254 {
			entry = littleEndian(previous, 1) + entry
		} else {
			entry = "\xfe" + littleEndian(previous, 4) + entry
		}
		tail, previous, body = 10+len(body), len(entry), body+entry
	}
	return stored(littleEndian(len(body)+11, 4) + littleEndian(tail, 4) + littleEndian(len(entries), 2) + body + "\xff")
}

// listpackOf takes entries of up to 127 bytes.
func listpackOf(entries ...string) string {
	var body string
	for _, entry := range entries {
		body += entry + littleEndian(len(entry), 1)
	}
	return stored(littleEndian(len(body)+7, 4) + littleEndian(len(entries), 2) + body + "\xff")
}

const (
	refused = ""

	one = "\x00\x00\x00\x00\x00\x00\xf0\x3f"
	nan = "\x00\x00\x00\x00\x00\x00\xf8\x7f"
)

type encodingCase struct{ name, body, want string }

func encodingCases() []encodingCase {
	long, longer := strings.Repeat("x", 300), strings.Repeat("y", 17000)
	return []encodingCase{
		{"8-bit string", "\x00\xc0\x80", "string [-128]"},
		{"16-bit string", "\x00\xc1\x00\x80", "string [-32768]"},
		{"32-bit string", "\x00\xc2\x00\x00\x00\x80", "string [-2147483648]"},
		{"64-bit length", "\x00\x81\x00\x00\x00\x00\x00\x00\x00\x01a", "string [a]"},
		{"LZF", "\x00\xc3\x08\x10\x01ab\x20\x01\xe0\x02\x00", "string [ababaaaaaaaaaaaa]"},
		{"plain list", "\x01\x02\x01a\xc0\x07", "list [a 7]"},
		{"ziplist integers", "\x0a" + ziplistOf("\xf1", "\xfd", "\xfe\xff", "\xc0\x00\x80", "\xf0\x00\x00\x80",
			"\xd0\x00\x00\x00\x80", "\xe0\x00\x00\x00\x00\x00\x00\x00\x80"),
			"list [0 12 -1 -32768 -8388608 -2147483648 -9223372036854775808]"},
		{"ziplist strings", "\x0a" + ziplistOf("\x41\x2c"+long, "\x80\x00\x00\x42\x68"+longer, "\x01a"),
			"list [" + long + " " + longer + " a]"},
		{"quicklist", "\x0e\x03" + ziplistOf("\x01a", "\x01b") + ziplistOf() + ziplistOf("\x01c"), "list [a b c]"},
		{"quicklist 2", "\x12\x02\x01\x01a\x02" + listpackOf("\x81b"), "list [a b]"},
		{"listpack integers", "\x12\x01\x02" + listpackOf("\x7f", "\xcf\xff", "\xd0\x00", "\xf1\x00\x80", "\xf2\x00\x00\x80",
			"\xf3\x00\x00\x00\x80", "\xf4\xff\xff\xff\xff\xff\xff\xff\x7f"),
			"list [127 4095 -4096 -32768 -8388608 -2147483648 9223372036854775807]"},
		{"intset", "\x0b" + stored("\x02\x00\x00\x00\x02\x00\x00\x00\xff\xff\x05\x00"), "set [-1 5]"},
		{"listpack set", "\x14" + listpackOf("\x81a", "\x05"), "set [5 a]"},
		{"zipmap", "\x09" + stored("\x02\x01a\x01\x02b..\x01c\x01\x00d\xff"), "hash [a b c d]"},
		{"long zipmap", "\x09" + stored("\x01\x01a\xfe\x2c\x01\x00\x00\x00"+long+"\xff"), "hash [a " + long + "]"},
		{"ziplist hash", "\x0d" + ziplistOf("\xf2", "\xf3", "\x01a", "\x01b"), "hash [1 2 a b]"},
		{"ziplist scores", "\x0c" + ziplistOf("\x01a", "\x04-inf", "\x01b", "\x030.1", "\x01c", "\xf3"), "zset [a -Inf b 0.1 c 2]"},
		{"text scores", "\x03\x03\x01a\xfe\x01b\xff\x01c\x061.5e-3", "zset [b -Inf c 0.0015 a +Inf]"},

		{"LZF too short", "\x00\xc3\x03\x03\x01ab", refused},
		{"LZF too long", "\x00\xc3\x03\x01\x01ab", refused},
		{"LZF from before the start", "\x00\xc3\x04\x04\x00a\x20\x01", refused},
		{"empty list", "\x01\x00", refused},
		{"empty quicklist", "\x0e\x01" + ziplistOf(), refused},
		{"empty set", "\x02\x00", refused},
		{"empty intset", "\x0b" + stored("\x02\x00\x00\x00\x00\x00\x00\x00"), refused},
		{"empty hash", "\x10" + listpackOf(), refused},
		{"empty sorted set", "\x05\x00", refused},
		{"member twice", "\x02\x02\x01a\x01a", refused},
		{"member twice in a listpack", "\x14" + listpackOf("\x81a", "\x81a"), refused},
		{"member twice in an intset", "\x0b" + stored("\x02\x00\x00\x00\x02\x00\x00\x00\x05\x00\x05\x00"), refused},
		{"field twice", "\x04\x02\x01a\x01b\x01a\x01c", refused},
		{"field twice in a ziplist", "\x0d" + ziplistOf("\x01a", "\x01b", "\x01a", "\x01c"), refused},
		{"field without a value", "\x10" + listpackOf("\x81a", "\x81b", "\x81c"), refused},
		{"scored twice", "\x05\x02\x01a" + one + "\x01a" + one, refused},
		{"NaN", "\x05\x01\x01a" + nan, refused},
		{"NaN as text", "\x03\x01\x01a\xfd", refused},
		{"unknown node", "\x12\x01\x03\x01a", refused},
		{"unknown ziplist entry", "\x0a" + ziplistOf("\xc1"), refused},
		{"unknown listpack entry", "\x14" + listpackOf("\xf5"), refused},
		{"listpack miscounted", "\x14" + stored("\x09\x00\x00\x00\x02\x00\x05\x01\xff"), refused},
		{"listpack item of another size", "\x14" + stored("\x09\x00\x00\x00\x01\x00\x05\x02\xff"), refused},
		{"intset of width 3", "\x0b" + stored("\x03\x00\x00\x00\x01\x00\x00\x00abc"), refused},
	}
}

func TestEncodings(t *testing.T) {
	for _, c := range encodingCases() {
		k, err := DecodePayload(payloadOf(c.body), testLimit, testLimit)
		var damage *DamageError
		if c.want == refused && !errors.As(err, &damage) || c.want != refused && (err != nil || describe(k) != c.want) {
			t.Errorf("%s: got %.200s, %v; want %.200q", c.name, describe(k), err, c.want)
		}
	}
}

// Redis must make the same of a payload and of what we make of it.
func TestEncodingsInRedis(t *testing.T) {
	redis := runServer(t, "redis", t.TempDir(), "--sanitize-dump-payload", "yes")
	for _, c := range encodingCases() {
		reply := redis.Ask("RESTORE", "given", "0", string(payloadOf(c.body)), "REPLACE")
		if reply.IsError() != (c.want == refused) {
			t.Errorf("%s: Redis answers %q", c.name, reply.Wire)
		}
		if reply.IsError() {
			continue
		}
		k, err := DecodePayload(payloadOf(c.body), testLimit, testLimit)
		check(t, err)
		redis.Must("RESTORE", "ours", "0", string(AppendPayload(nil, &k)), "REPLACE")
		if digests := redis.Must("DEBUG", "DIGEST-VALUE", "given", "ours").Texts(); digests[0] != digests[1] {
			t.Errorf("%s: Redis does not read %.200s", c.name, describe(k))
		}
	}
}

func TestListpackItemsAroundEachSizeOfSize(t *testing.T) {
	redis := runServer(t, "redis", t.TempDir())
	for _, middle := range []int{127 - 2, 16383 - 5, 2097151 - 5} {
		for size := middle - 1; size <= middle+1; size++ {
			item := strings.Repeat("x", size)
			redis.Must("CONFIG", "SET", "hash-max-listpack-value", "10000000")
			redis.Must("HSET", "h", "a", item, "b", "c")
			k, err := DecodePayload([]byte(redis.Must("DUMP", "h").Text), testLimit, testLimit)
			if err != nil || describe(k) != "hash [a "+item+" b c]" {
				t.Errorf("an item of %d bytes: %.50s, %v", size, describe(k), err)
			}
		}
	}
}

func TestLengthsAreCheckedBeforeAllocating(t *testing.T) {
	const huge = "\x81\x00\x00\x10\x00\x00\x00\x00\x00"
	for _, body := range []string{
		"\x00" + huge, "\x01" + huge, "\x04" + huge, "\x0f" + huge, "\x00\xc3\x01" + huge + "a", "\x00\xc3" + huge + huge,
		"\x00\x81\xff\xff\xff\xff\xff\xff\xff\xff",
		"\x0b" + stored("\x08\x00\x00\x00\xff\xff\xff\xff"),
		"\x14" + listpackOf("\xf0\xff\xff\xff\xff"),
	} {
		var damage *DamageError
		if _, err := DecodePayload(payloadOf(body), 1<<60, 1<<60); !errors.As(err, &damage) {
			t.Errorf("%q: %v", body, err)
		}
	}
	if _, err := DecodePayload(payloadOf("\x00\xc3\x05\x14\x00a\xe0\x0a\x00"), 19, 0); err == nil {
		t.Error("a string of 20 bytes passed a limit of 19")
	}
}

func FuzzPayload(f *testing.F) {
	for _, c := range encodingCases() {
		f.Add(c.body[:min(len(c.body), 1000)])
	}
	f.Add(filterBody(4, 5, 64, 0))
	f.Add(cuckooBody(4, 2, 2, 1, stored("abcd"), stored("efgh")))
	f.Fuzz(func(t *testing.T, body string) {
		k, err := DecodePayload(Relabel(withChecksum(body+"\x63\x00")), testLimit, testLimit)
		if err != nil {
			return
		}
		again, err := DecodePayload(AppendPayload(nil, &k), testLimit, testLimit)
		if err != nil || describe(again) != describe(k) {
			t.Fatalf("%q became %q, %v", describe(k), describe(again), err)
		}
	})
}
