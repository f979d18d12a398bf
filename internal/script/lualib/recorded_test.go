package lualib

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
	"github.com/cellserver/cellserver/internal/script/lua"
)

var record = flag.Bool("record", false, "let Redis write the answers in testdata/*.txt")

func newState() (*lua.State, *Libraries) {
	L := lua.NewState()
	return L, Open(L)
}

func readFile(t testing.TB, path string) string {
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// describing makes a script that returns a description of an expression's values or error.
func describing(t testing.TB, expression string) string {
	return "local function subject() return " + expression + " end\n" + readFile(t, "testdata/describe.lua")
}

func evaluate(t testing.TB, L *lua.State, expression string) string {
	t.Helper()
	return run(t, L, describing(t, expression))
}

// run returns a script's result, or its error.
func run(t testing.TB, L *lua.State, source string) string {
	t.Helper()
	chunk, err := lua.Compile(source, "@user_script")
	if err != nil {
		t.Fatal(err)
	}
	L.Begin(new(lua.Budget), 1<<30)
	defer L.End()
	L.Push(L.Load(chunk))
	if failure := L.Try(0, 1); failure != nil {
		return strings.Clone(Describe(failure.Value))
	}
	return strings.Clone(Describe(L.Pop()))
}

// In testdata/*.txt, a line "> expression" is followed by a line "< what Redis made of it".
func TestExpressionsGiveRedisAnswers(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txt")
	if len(paths) == 0 {
		t.Fatal("no recorded answers")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			if *record {
				recordAnswers(t, path)
			}
			lines := strings.Split(readFile(t, path), "\n")
			for i, line := range lines {
				if expression, ok := strings.CutPrefix(line, "> "); ok {
					L, _ := newState()
					if got := "< " + evaluate(t, L, expression); got != lines[i+1] {
						t.Errorf("%s\n got %.400s\nwant %.400s", line, got, lines[i+1])
					}
				}
			}
		})
	}
}

func recordAnswers(t *testing.T, path string) {
	redis := testkit.Connect(t, testkit.RunRedis(t).Addr)
	var recorded []byte
	for line := range strings.SplitSeq(readFile(t, path), "\n") {
		if expression, ok := strings.CutPrefix(line, "> "); ok {
			recorded = fmt.Appendf(recorded, "%s\n< %s\n", line, redis.Must("EVAL", describing(t, expression), "0").Text)
		}
	}
	if err := os.WriteFile(path, recorded, 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestRandomExpressionsAgreeWithLiveRedis(t *testing.T) {
	redis := testkit.Connect(t, testkit.RunRedis(t).Addr)
	random := rand.New(rand.NewPCG(1, 2))
	// some joins up to limit of the pieces, which are separated by |.
	some := func(limit int, pieces string) (joined string) {
		choices := strings.Split(pieces, "|")
		for range 1 + random.IntN(limit) {
			joined += choices[random.IntN(len(choices))]
		}
		return joined
	}
	subject := func() string { return some(8, `a|a|b|1| |(|)|]|-|\0`) }
	pattern := func() string {
		return some(6, `a|b|.|%a|%S|%|[|]|[^a]|[a-c]|^|$|*|+|-|?|(|)|(.)|(a*)|()|%1|%b()|%f[a]`)
	}
	number := func() string { return some(1, `0|1|-1|255|0.5|-2.5|1e-5|123456.789|999999.5|2^31|2^53|-2^63|1e20|1/0`) }
	layout := func() string { return some(4, `b|B|h|H|i3|I|l|L|f|d|c2|c0|s|x|>|<|!|!2| `) }
	expressions := []func() string{
		func() string { return `string.find("` + subject() + `", "` + pattern() + `")` },
		func() string { return `string.gsub("` + subject() + `", "` + pattern() + `", "<%1>")` },
		func() string {
			return `string.format("%` + some(3, `||-|+| |#|0`) + some(1, `|1|12`) + some(1, `||.|.1|.5|.17`) +
				some(1, `d|u|o|x|X|e|f|g|G|c|s`) + `", ` + number() + `)`
		},
		func() string {
			return `math.abs("` + some(4, `0|1|9|.|e|x|0x|p|f|-|+| |inf`) + `")`
		},
		func() string {
			return `cjson.decode('` + some(7, `[|]|{|}|,|:|"|"a"|{"a":|1|-|.5|e|null| |\\\\|\\u00e9|\\ud800`) + `')`
		},
		func() string {
			return `cmsgpack.unpack("` + some(7, `\0|\1|\1|\129|\145|\146|\161|\192|\195|\204|\205|\209|\217|\220|\222|\255`) + `")`
		},
		func() string { return `struct.pack("` + layout() + `"` + strings.Repeat(", "+number(), 4) + `)` },
		func() string { return `struct.unpack("` + layout() + `", "` + some(20, `\0|\1|\2|a|\200`) + `")` },
		func() string {
			return `(function(t) table.sort(t, function(a, b) return a and b and a % 3 ` + some(1, `<|>|<=`) +
				` b % 3 end) return t end){` + some(20, `1,|2,|3,|4,|5,|6,|7,|8,`) + `}`
		},
	}
	L, _ := newState()
	for i := range 200 * len(expressions) {
		expression := expressions[i%len(expressions)]()
		if got, want := evaluate(t, L, expression), redis.Must("EVAL", describing(t, expression), "0").Text; got != want {
			t.Errorf("%s\n got %s\nwant %s", expression, got, want)
		}
	}
}
