package manual

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// WithTestPorts replaces each argument that is one of the page's ports.
func (s *Shell) WithTestPorts(args []string) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		if port, mapped := s.Ports[arg]; mapped {
			args[i] = port
		}
	}
	return args
}

func (s *Shell) dial(shownPort string) (net.Conn, error) {
	port, mapped := s.Ports[shownPort]
	if !mapped {
		return nil, fmt.Errorf("the test has no server for port %s", shownPort)
	}
	return net.DialTimeout("tcp", "127.0.0.1:"+port, testkit.DefaultTimeout)
}

func (s *Shell) redisCLI(c Call) (string, error) {
	flags := flag.NewFlagSet("redis-cli", flag.ContinueOnError)
	port := flags.String("p", "6379", "")
	user := flags.String("user", "default", "")
	password := flags.String("pass", s.variables["REDISCLI_AUTH"], "")
	asJSON := flags.Bool("json", false, "")
	flags.Bool("no-auth-warning", false, "")
	if err := flags.Parse(c.Args); err != nil {
		return "", err
	}
	conn, err := s.dial(*port)
	if err != nil {
		return "", err
	}
	client := testkit.NewClient(conn)
	defer client.Close()
	if *password != "" {
		if _, err := client.Call("AUTH", *user, *password); err != nil {
			return "", err
		}
	}
	if *asJSON {
		if _, err := client.Call("HELLO", "3"); err != nil {
			return "", err
		}
	}
	reply, err := client.Do(s.WithTestPorts(flags.Args())...)
	switch {
	case err != nil:
		return "", err
	case *asJSON:
		return jsonOf(reply) + "\n", nil
	case c.Piped:
		return reply.Text + "\n", nil
	}
	return forTerminal(reply) + "\n", nil
}

// forTerminal leaves arrays as they came, since the pages show those with --json.
func forTerminal(reply testkit.Reply) string {
	switch {
	case reply.Null:
		return "(nil)"
	case reply.IsError():
		return "(error) " + reply.Text
	case reply.Kind == ':':
		return "(integer) " + reply.Text
	case reply.Kind == '$':
		return strconv.Quote(reply.Text)
	case reply.Kind == '+':
		return reply.Text
	}
	return reply.Wire
}

func jsonOf(reply testkit.Reply) string {
	var items []string
	for _, item := range reply.Items {
		items = append(items, jsonOf(item))
	}
	switch reply.Kind {
	case '_':
		return "null"
	case ':', ',':
		return reply.Text
	case '*':
		return "[" + strings.Join(items, ",") + "]"
	case '%':
		var fields []string
		for pair := range slices.Chunk(items, 2) {
			fields = append(fields, strings.Join(pair, ":"))
		}
		return "{" + strings.Join(fields, ",") + "}"
	}
	quoted, _ := json.Marshal(reply.Text) // a string cannot fail
	return string(quoted)
}

func (s *Shell) curl(c Call) (string, error) {
	flags := flag.NewFlagSet("curl", flag.ContinueOnError)
	method := flags.String("X", http.MethodGet, "")
	header := flags.String("H", "", "")
	withHead := flags.Bool("i", false, "")
	flags.Bool("s", false, "")
	if err := flags.Parse(c.Args); err != nil {
		return "", err
	}
	request, err := http.NewRequest(*method, "http://"+flags.Arg(0), nil)
	if err != nil {
		return "", err
	}
	if name, value, given := strings.Cut(*header, ": "); given {
		request.Header.Set(name, value)
	}
	head, body, err := s.send(request)
	if *withHead {
		return head + "\n\n" + body, err
	}
	return body, err
}

// send returns the head as it was sent, since net/http's client would change the case and order of its lines.
func (s *Shell) send(request *http.Request) (head, body string, err error) {
	conn, err := s.dial(request.URL.Port())
	if err != nil {
		return "", "", err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(testkit.DefaultTimeout))
	if err := request.Write(conn); err != nil {
		return "", "", err
	}
	var wire strings.Builder
	response, err := http.ReadResponse(bufio.NewReader(io.TeeReader(conn, &wire)), request)
	if err != nil {
		return "", "", err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	head, _, _ = strings.Cut(wire.String(), "\r\n\r\n")
	return head, string(content), err
}

// grep reads every pattern as an extended one.
func grep(c Call) (string, error) {
	flags := flag.NewFlagSet("grep", flag.ContinueOnError)
	onlyMatches := flags.Bool("o", false, "")
	flags.Bool("E", false, "")
	if err := flags.Parse(c.Args); err != nil {
		return "", err
	}
	pattern, err := regexp.Compile(flags.Arg(0))
	if err != nil {
		return "", err
	}
	var found []string
	for line := range strings.SplitSeq(c.Input, "\n") {
		if *onlyMatches {
			found = append(found, pattern.FindAllString(line, -1)...)
		} else if pattern.MatchString(line) {
			found = append(found, line)
		}
	}
	return strings.Join(found, "\n") + "\n", nil
}

func mkdir(c Call) (string, error) { return "", os.Mkdir(c.Args[0], 0o700) }

func cp(c Call) (string, error) {
	content, err := os.ReadFile(c.Args[0])
	if err != nil {
		return "", err
	}
	return "", os.WriteFile(c.Args[1], content, 0o600)
}
