package testkit

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
)

func TestDecodeKeepsTheBytesAndBuildsTheTree(t *testing.T) {
	const wire = "%3\r\n+n\r\n:-7\r\n$1\r\nv\r\n=8\r\ntxt:a\r\nb\r\n+l\r\n~3\r\n_\r\n$-1\r\n,1.5\r\n"
	reply, err := Decode(wire)
	if err != nil {
		t.Fatal(err)
	}
	fields := reply.Map()
	list := fields["l"]
	if reply.Wire != wire || fields["n"].Int != -7 || fields["v"].Text != "a\r\nb" ||
		!list.Items[0].Null || !list.Items[1].Null || !slices.Equal(list.Texts(), []string{"", "", "1.5"}) {
		t.Errorf("decoded as %+v", reply)
	}
}

func TestDecodeRefusesWhatIsNotOneReply(t *testing.T) {
	for _, wire := range []string{
		"\n", "+OK\n", "+OK", "?1\r\n", ":x\r\n", "$-2\r\n", "$1\r\nabc", "*2\r\n:1\r\n", ":1\r\n:2\r\n",
		"$9223372036854775807\r\n", "%9223372036854775807\r\n", strings.Repeat("*1\r\n", 2*maxDepth) + ":1\r\n",
	} {
		if _, err := Decode(wire); err == nil || errors.Is(err, io.EOF) {
			t.Errorf("Decode(%.40q) gave the error %v", wire, err)
		}
	}
}

func TestServerRunsUntilStopped(t *testing.T) {
	server := RunRedis(t, "--requirepass", "secret")
	conn := Connect(t, server.Addr)
	if reply := conn.Ask("PING"); !reply.IsError() {
		t.Errorf("the flags were ignored: PING gave %q", reply.Wire)
	}
	conn.Must("AUTH", "secret")
	if err := server.Stop(); err != nil {
		t.Fatal(err)
	}
	if _, err := conn.Receive(); !errors.Is(err, io.EOF) {
		t.Errorf("reading from a stopped server gave %v", err)
	}
}
