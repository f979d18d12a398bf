package resp

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
)

// parseAll feeds input in pieces of the given size and describes what comes out.
func parseAll(p *Parser, input []byte, piece int) string {
	var out strings.Builder
	start := 0
	for end := 0; end < len(input); {
		end = min(end+piece, len(input))
		for {
			args, size, err := p.Parse(nil, input[start:end:end])
			if err != nil {
				return out.String() + strings.TrimPrefix(err.Error(), "Protocol error: ")
			}
			if size == 0 {
				break
			}
			start += size
			fmt.Fprintf(&out, "%q", args)
		}
	}
	return out.String()
}

var parseCases = []struct{ input, want string }{
	{"*1\r\n$4\r\nPING\r\n", `["PING"]`},
	{"*2\r\n$4\r\nECHO\r\n$0\r\n\r\n*1\r\n$1\r\nx\r\n", `["ECHO" ""]["x"]`},
	{"*1\r\n$12\r\nhello\r\nworld\r\n", `["hello\r\nworld"]`},
	{"*1\r\n$100\r\n" + strings.Repeat("a", 100) + "\r\n", `["` + strings.Repeat("a", 100) + `"]`},
	{"*11\r\n" + strings.Repeat("$1\r\na\r\n", 11), `["a"` + strings.Repeat(` "a"`, 10) + `]`},
	{"*0\r\n*-1\r\n\r\n\n", `[][][][]`},
	{"*1\rx$4\rxPINGxx", `["PING"]`},
	{"*2147483647\r\n$536870912\r\nabc", ``},
	{"*2147483648\r\n", `invalid multibulk length`},
	{"*01\r\n", `invalid multibulk length`},
	{"*\r\n", `invalid multibulk length`},
	{"*1\r\n$-2\r\n", `invalid bulk length`},
	{"*1\r\n$04\r\nPING\r\n", `invalid bulk length`},
	{"*1\r\n$536870913\r\n", `invalid bulk length`},
	{"*1\r\n$9223372036854775807\r\n", `invalid bulk length`},
	{"*1\r\n+a\r\n", `expected '$', got '+'`},
	{"*1\r\n\r\n", "expected '$', got '\r'"},
	{"PING\r\nSET  a\tb\n", `["PING"]["SET" "a" "b"]`},
	{`echo "a b" 'c "d' ""` + "\n", `["echo" "a b" "c \"d" ""]`},
	{`a"b c" "\x41\x4g\n\q" 'x\'\n'` + "\n", `["ab c" "Ax4g\nq" "x'\\n"]`},
	{"echo \"a\n", `unbalanced quotes in request`},
	{"echo \"a\"b\n", `unbalanced quotes in request`},
	{"echo \"a\\\n", `unbalanced quotes in request`},
}

func TestRequestsParseTheSameHoweverTheyAreSplit(t *testing.T) {
	for _, c := range parseCases {
		for piece := 1; piece <= len(c.input); piece++ {
			if got := parseAll(new(Parser), []byte(c.input), piece); got != c.want {
				t.Errorf("%q in pieces of %d: got %s, want %s", c.input, piece, got, c.want)
			}
		}
	}
}

func TestLinesAreLimitedTo64KB(t *testing.T) {
	long := strings.Repeat("1", maxLine+1)
	for input, want := range map[string]string{
		long:              "too big inline request",
		long + "\r\n":     "too big inline request",
		"*" + long:        "too big mbulk count string",
		"*1\r\n$" + long:  "too big bulk count string",
		long[2:] + "\r\n": `["` + long[2:] + `"]`,
	} {
		if got := parseAll(new(Parser), []byte(input), 1000); got != want {
			t.Errorf("%.10q: got %.40s, want %.40s", input, got, want)
		}
	}
}

func TestLimitsBeforeAuthentication(t *testing.T) {
	for input, want := range map[string]string{
		"*11\r\n":           "unauthenticated multibulk length",
		"*1\r\n$16385\r\n":  "unauthenticated bulk length",
		"*10\r\n$16384\r\n": "",
	} {
		if got := parseAll(&Parser{Unauthenticated: true}, []byte(input), 1); got != want {
			t.Errorf("%q: got %q, want %q", input, got, want)
		}
	}
}

func TestDeclaredLengthsAllocateNothing(t *testing.T) {
	input, args := []byte("*2147483647\r\n$1\r\na\r\n$536870912\r\n"), make([][]byte, 0, 1)
	if n := testing.AllocsPerRun(10, func() { _, _, _ = new(Parser).Parse(args, input) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestAnIncompleteRequestIsNotReadAgain(t *testing.T) {
	var p Parser
	input := []byte("*3\r\n$1\r\na\r\n$1\r\nb\r\n$1")
	_, _, _ = p.Parse(nil, input)
	copy(input, "*spoiled, if it is read")
	copy(input[18:], "$1")
	if _, size, err := p.Parse(nil, append(input, "\r\n"...)); size != 0 || err != nil {
		t.Errorf("size %d, error %v", size, err)
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range parseCases {
		f.Add([]byte(c.input), uint8(3))
	}
	f.Fuzz(func(t *testing.T, input []byte, piece uint8) {
		whole := parseAll(new(Parser), input, len(input))
		if split := parseAll(new(Parser), input, int(piece)+1); split != whole {
			t.Fatalf("whole: %s\nsplit: %s", whole, split)
		}
		args, _, _ := new(Parser).Parse(nil, input)
		var w Writer
		w.Array(len(args))
		for _, arg := range args {
			w.Bulk(arg)
		}
		again, size, err := new(Parser).Parse(nil, w.Buf)
		if err != nil || size != len(w.Buf) || !bytes.Equal(bytes.Join(again, []byte{1}), bytes.Join(args, []byte{1})) {
			t.Fatalf("%q came back as %q (%v)", args, again, err)
		}
	})
}
