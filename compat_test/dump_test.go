package compat_test

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

func TestDumpAndRestoreBothWays(t *testing.T) {
	p := runBoth(t).compare(t, 2).connect()
	p.same(`SET empty ""`, "SET number -12345", `SET "\x00" "\xff\r\n"`, "SET long "+strings.Repeat("abcdefg", 100_000))
	for _, size := range []int{1, 100, 1000} {
		for i := range size {
			n, item := strconv.Itoa(i*i*i-50), fmt.Sprint("item", i, strings.Repeat("x", i/8))
			p.send(exactly, "RPUSH", fmt.Sprint("list", size), item, n)
			p.send(exactly, "SADD", fmt.Sprint("set", size), item)
			p.send(exactly, "SADD", fmt.Sprint("integers", size), n)
			p.send(exactly, "HSET", fmt.Sprint("hash", size), item, n)
			p.send(exactly, "ZADD", fmt.Sprint("zset", size), n+"e-3", item, "inf", "top", "-inf", "bottom")
		}
	}
	for _, key := range p.send(unordered, "KEYS", "*").Texts() {
		ours, redis := p.ours.Must("DUMP", key).Text, p.redis.Must("DUMP", key).Text
		p.ours.Must("RESTORE", "exchanged:"+key, "0", redis)
		p.redis.Must("RESTORE", "exchanged:"+key, "0", ours)
		p.send(exactly, "RESTORE", "ours:"+key, "0", ours)
		p.send(exactly, "RESTORE", "redis:"+key, "4102444800000", redis, "ABSTTL")
	}
	p.sameContents()
}

// checkDump compares our payload with RedisBloom's, and restores both.
func (v filterVector) checkDump(t *testing.T, conn testkit.Conn, check func(t *testing.T, conn testkit.Conn, key string)) {
	ours := conn.Must("DUMP", "f").Text
	conn.Must("RESTORE", "ours", "0", ours)
	check(t, conn, "ours")
	if v.Dump == "" {
		return
	}
	recorded, err := hex.DecodeString(v.Dump)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := moduleFields([]byte(ours)), moduleFields(recorded); got != want {
		t.Errorf("DUMP has the fields %.500s, want %.500s", got, want)
	}
	conn.Must("RESTORE", "recorded", "0", string(recorded))
	check(t, conn, "recorded")
	if conn.Must("DUMP", "recorded").Text != ours {
		t.Error("the recorded payload restores to another filter")
	}
}

// moduleFields prints the payload of a module's value, with its strings
// decompressed. It shares no code with the server's reader.
func moduleFields(payload []byte) string {
	const footerSize, unsigned, double, compressed = 10, 2, 4, 0xc3
	in := bytes.NewBuffer(payload[:len(payload)-footerSize])
	length := func() int {
		switch first := in.Next(1)[0]; first >> 6 {
		case 0:
			return int(first)
		case 1:
			return int(first&63)<<8 + int(in.Next(1)[0])
		default:
			if first == 0x80 {
				return int(binary.BigEndian.Uint32(in.Next(4)))
			}
			return int(binary.BigEndian.Uint64(in.Next(8)))
		}
	}
	fields := []any{in.Next(1), length()}
	for tag := length(); tag != 0; tag = length() {
		switch {
		case tag == unsigned:
			fields = append(fields, tag, length())
		case tag == double:
			fields = append(fields, tag, in.Next(8))
		case in.Bytes()[0] == compressed:
			in.Next(1)
			size, _ := length(), length()
			fields = append(fields, tag, expandLZF(in.Next(size)))
		default:
			fields = append(fields, tag, in.Next(length()))
		}
	}
	return fmt.Sprintf("%x and %d more bytes", fields, in.Len())
}

func expandLZF(compressed []byte) (plain []byte) {
	for in := bytes.NewBuffer(compressed); in.Len() > 0; {
		control := int(in.Next(1)[0])
		run := control / 32
		if run == 0 {
			plain = append(plain, in.Next(control+1)...)
			continue
		}
		if run == 7 {
			run += int(in.Next(1)[0])
		}
		back := control%32*256 + int(in.Next(1)[0]) + 1
		for range run + 2 {
			plain = append(plain, plain[len(plain)-back])
		}
	}
	return plain
}
