package gateway

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/dev/testkit"
	"github.com/cellserver/cellserver/internal/engine"
)

// converse sends the parts one after another, and describes the replies up to the one that closes the connection.
func (f *fixture) converse(method string, parts ...string) (replies []string) {
	conn, err := net.Dial("tcp", f.http.Addr().String())
	f.check(err)
	defer conn.Close()
	f.check(conn.SetDeadline(time.Now().Add(readTimeout / 2)))
	for _, part := range parts {
		fmt.Fprint(conn, part)
	}
	for input := bufio.NewReader(conn); ; {
		response, err := http.ReadResponse(input, &http.Request{Method: method})
		f.check(err)
		body, err := io.ReadAll(response.Body)
		f.check(err)
		response.Body.Close()
		replies = append(replies, fmt.Sprintf("%s %q %q dated %v", summary(response.StatusCode, response.Header),
			response.Header.Get("Content-Type"), body, response.Header.Get("Date") != ""))
		if response.Close {
			return replies
		}
	}
}

func TestTheShortcutAnswersAsTheServerDoes(t *testing.T) {
	f := start(t)
	const line, host = "GET /check/api HTTP/1.1\r\n", "Host: h\r\n"
	for _, request := range []string{
		line + host + "X-Api-Key: a\r\n\r\n",
		line + host + "x-api-key:a \r\nX-Api-Key: b\r\n\r\n",
		line + host + "X-Api-Key: a\r\n folded\r\n\r\n",
		line + host + "Cookie: " + strings.Repeat("c", 5000) + "\r\n\r\n",
		line + host + "Content-Length: 0\r\n\r\n",
		line + host + "Content-Length: 2\r\n\r\nab",
		line + host + "Content-Length : 2\r\n\r\nab",
		line + host + "Transfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
		line + host + "Expect: more\r\n\r\n",
		line + host + "X-Api-Key: \x01\r\n\r\n",
		line + host + "Connection: close\r\n\r\n",
		line + host + "Connection: keep-alive, Close x\r\n\r\n",
		"POST /check/api HTTP/1.1\r\n" + host + "Content-Length: 0\r\n\r\n\r\n",
		line + host + host + "\r\n",
		line + "Host: a b\r\n\r\n",
		line + "\r\n",
		"GET /check/api HTTP/1.1\nHost: h\n\n",
		"GET /check/api HTTP/1.0\r\nConnection: keep-alive\r\n\r\n",
		"GET /check/api HTTP/2.0\r\n" + host + "\r\n",
		"GET http://h/check/api HTTP/1.1\r\n" + host + "\r\n",
		"GET /check/%61pi?x HTTP/1.1\r\n" + host + "\r\n",
		"GET /check/none HTTP/1.1\r\n" + host + "\r\n",
		"HEAD /check/api HTTP/1.1\r\n" + host + "\r\n",
		"OPTIONS * HTTP/1.1\r\n" + host + "\r\n",
		"nonsense\r\n\r\n",
	} {
		method, _, _ := strings.Cut(request, " ")
		if method != http.MethodHead {
			method = http.MethodGet
		}
		detour, last := method+" /healthcheck HTTP/1.1\r\n"+host+"\r\n", method+" /check/site HTTP/1.1\r\n"+host+"Connection: close\r\n\r\n"
		f.redis.Must("FLUSHALL")
		want := f.converse(method, detour+strings.Repeat(request, 3)+last)[1:]
		f.redis.Must("FLUSHALL")
		half := len(request) * 3 / 4
		got := f.converse(method, request[:half], request[half:]+strings.Repeat(request, 2)+last)
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%.100q\ngot  %s\nwant %s", request, got, want)
		}
	}
}

func TestIdleChecksEndWithTheServer(t *testing.T) {
	f := start(t)
	f.expect("200 2 1 50", "/check/site")
	f.stopServer()
	if open := f.Overview().Connections; open != 0 {
		t.Errorf("%d are open", open)
	}
}

func TestACheckThatWaitsEndsWithItsClient(t *testing.T) {
	f := start(t)
	f.expect("200 6 5 6", "/check/queue")
	f.client.CloseIdleConnections()
	f.awaitConnections(0)
	leave := func(policy string) {
		conn := f.connectSilently(f.http, 1)
		fmt.Fprintf(conn, "GET /check/%s HTTP/1.1\r\nHost: h\r\n\r\n", policy)
		f.check(conn.(*net.TCPConn).CloseWrite())
		f.check(conn.SetDeadline(time.Now().Add(engine.LongestHold - time.Second)))
		reply, err := io.ReadAll(conn)
		testkit.ExpectParts(t, fmt.Sprint(string(reply), err), "503")
		f.awaitConnections(0)
	}
	leave("queue")
	f.redis.Must("CLIENT", "PAUSE", "60000", "WRITE")
	leave("site")
	f.redis.Must("CLIENT", "UNPAUSE")
	f.expectKeys("gateway:queue:addr:127.0.0.1")
}
