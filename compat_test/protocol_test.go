package compat_test

import (
	"errors"
	"io"
	"strings"
	"syscall"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

const inlineLimit = 64 << 10

// repliesUntilClosed sends bytes that end in QUIT or in a protocol error.
func repliesUntilClosed(t *testing.T, addr, request string) string {
	t.Helper()
	conn := testkit.Connect(t, addr)
	defer conn.Close()
	if err := conn.SendRaw([]byte(request)); err != nil {
		t.Fatal(err)
	}
	var replies strings.Builder
	for {
		reply, err := conn.Receive()
		if errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) {
			return replies.String()
		}
		if err != nil {
			t.Fatalf("%.100s: after %s: %v", quote(request), quote(replies.String()), err)
		}
		replies.WriteString(reply.Wire)
	}
}

func (s servers) sameRawReplies(t *testing.T, request string) {
	t.Helper()
	if want, got := repliesUntilClosed(t, s.redis, request), repliesUntilClosed(t, s.ours, request); got != want {
		t.Errorf("%.200s\n  Redis %.300s\n  ours  %.300s", quote(request), quote(want), quote(got))
	}
}

func TestRawRequestsAsInRedis(t *testing.T) {
	both := runBoth(t)
	for _, request := range []string{
		"", "\r\n", "\n", "  \r\n", "PING\n", " PING  a \r\n", "PING\r\r\n", "+PING\r\n", "$4\r\nPING\r\n",
		"*0\r\n", "*-1\r\n", "*-5\r\n", "*\r\n", "*x\r\n", "*+1\r\n", "*01\r\n", "* 1\r\n", "*1 \r\n", "*1\n$4\nPING\n",
		"*2147483648\r\n", "*9223372036854775807\r\n", "*9223372036854775808\r\n",
		"*1\r\n:1\r\n", "*1\r\n\r\n", "*1\r\n*1\r\n", "*1\r\nPING\r\n", "*1\r\n$\r\n", "*1\r\n$x\r\n", "*1\r\n$-1\r\n", "*1\r\n$-2\r\n",
		"*1\r\n$+4\r\nPING\r\n", "*1\r\n$04\r\nPING\r\n", "*1\r\n$536870913\r\n", "*1\r\n$9223372036854775807\r\n",
		"*1\r\n$0\r\n\r\n", "*1\r\n$4\r\nPINGxx", "*1\r\n$2\r\nPING\r\n",
		"PING\r\n*1\r\n$4\r\nPING\r\n*1\r\n$-2\r\n", "MULTI\r\nPING\r\n*x\r\n", "MULTI\r\n", "QUIT a b\r\n",
		`ECHO "a\x41\n\t\b\a\q\xzz"` + "\r\n", `ECHO 'a\'b\n'` + "\r\n", `ECHO "a"b` + "\r\n", `ECHO a"b c"` + "\r\n", `ECHO "a` + "\r\n",
		"POST / HTTP/1.1\r\n", "Host: localhost\r\n",
		"NOSUCH " + strings.Repeat("argument ", 40) + "\r\n", strings.Repeat("n", 200) + "\r\n",
		"STRLEN " + strings.Repeat("k", inlineLimit-100) + "\r\n",
	} {
		both.sameRawReplies(t, request+"QUIT\r\n")
	}
}

// TestEndlessLinesAsInRedis does not send Redis an endless length of an argument: it waits for the rest.
func TestEndlessLinesAsInRedis(t *testing.T) {
	both := runBoth(t)
	for _, start := range []string{"", "*"} {
		both.sameRawReplies(t, start+strings.Repeat("1", inlineLimit+1))
	}
	const want = "-ERR Protocol error: too big bulk count string\r\n"
	if got := repliesUntilClosed(t, both.ours, "*1\r\n$"+strings.Repeat("1", inlineLimit+1)); got != want {
		t.Errorf("an endless length of an argument gave %q", got)
	}
}

func TestLimitsBeforeAuthenticationAsInRedis(t *testing.T) {
	both := runBoth(t, "--requirepass", "secret")
	for _, request := range []string{
		"*11\r\n", "*1\r\n$16385\r\n", "GET a\r\n", "GET\r\n", "NOSUCH\r\n",
		"*10\r\n" + strings.Repeat("$3\r\nDEL\r\n", 10),
		"AUTH secret\r\n*11\r\n" + strings.Repeat("$3\r\nDEL\r\n", 11),
	} {
		both.sameRawReplies(t, request+"QUIT\r\n")
	}
}

func TestInlineQuotingAsInRedis(t *testing.T) {
	both := runBoth(t)
	pieces := []string{`"`, `"`, `'`, `'`, `\`, `\`, " ", " ", "\t", "\r", "\v", "a", "n", "x", "41", `\x`, "\xff", `"a b"`, `'c'`}
	forEachSeed(t, func(t *testing.T, g *generator) {
		for range 25 {
			var line strings.Builder
			for range g.IntN(8) {
				line.WriteString(pick(g, pieces))
			}
			// ECHO shows one argument exactly, and the unknown command shows where several were split.
			both.sameRawReplies(t, "ECHO "+line.String()+"\r\nNOSUCH "+line.String()+"\r\nQUIT\r\n")
		}
	})
}
