// Package luaprograms makes random Lua programs for tests. Each ends by itself, and gives the same answer every time.
package luaprograms

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
)

// A grammar has the forms that each capital letter stands for. The first two of each lead to an end.
type grammar map[string][]string

// A Kind is a family of programs.
type Kind struct {
	Name string
	// frame has a %s for the statements.
	frame   string
	start   string
	grammar grammar
}

// Kinds lists them all.
func Kinds() []Kind { return []Kind{sound(), faulty(), tables(), literals()} }

var symbol = regexp.MustCompile(`\b[A-Z]\b`)

func pick(random *rand.Rand, from ...string) string { return from[random.IntN(len(from))] }

func (g grammar) expand(random *rand.Rand, text string, depth int) string {
	return symbol.ReplaceAllStringFunc(text, func(name string) string {
		forms := g[name]
		if depth <= 0 && symbol.MatchString(strings.Join(forms, " ")) {
			forms = forms[:2]
		}
		return g.expand(random, pick(random, forms...), depth-1)
	})
}

// Body makes the statements of a program, which are nested up to about that depth.
func (k Kind) Body(random *rand.Rand, depth int) string {
	body := k.grammar.expand(random, k.start, depth)
	if random.IntN(2) == 0 {
		return body
	}
	var spread strings.Builder
	words := strings.Split(body, " ")
	for i, word := range words {
		gap := " "
		if random.IntN(3) == 0 && i+1 < len(words) && mayBreak(word, words[i+1]) {
			gap = pick(random, "\n", "\n", "\n\t", "\r\n", "\n\r", "\r", "\n\n", " -- )\n", " --[[\n]] ", " --[=[ ]] ]=]", " --[= \n", "\f", "\v")
		}
		spread.WriteString(word + gap)
	}
	return spread.String()
}

var (
	variableEnd = regexp.MustCompile(`[a-z\]]2?$`)
	nameStart   = regexp.MustCompile(`^[a-z]`)
)

// mayBreak leaves out the line breaks for which an error names an earlier line than in Redis:
// before a ] or the ) of a group, and between a variable and the operator or punctuation after it.
func mayBreak(before, after string) bool {
	beginsClause := nameStart.MatchString(after) && after != "and" && after != "or"
	return !strings.HasPrefix(after, "]") && (beginsClause || !variableEnd.MatchString(before))
}

// Program puts statements among what they need. A crowded one has more constants than fit in an operand.
func (k Kind) Program(body string, crowded bool) string {
	var crowd strings.Builder
	for i := 0; crowded && i < 256; i++ {
		fmt.Fprintf(&crowd, "id(%d.5) ", i)
	}
	return strings.Replace(k.frame, "%s", crowd.String()+body, 1)
}

// IsCrowded tells which way a program was made.
func IsCrowded(program string) bool { return strings.Contains(program, "id(255.5)") }

// Spoil drops, doubles or replaces a word, which most often breaks the syntax.
func Spoil(random *rand.Rand, body string) string {
	words := strings.Split(body, " ")
	i := random.IntN(len(words))
	stray := pick(random, strings.Fields(`end ( ) { } [ ] , ; = . .. ... : :: ' [[ [= --[[ 1x 1..2 0x 1e ~ ! goto break return local x 1`)...)
	words[i] = pick(random, "", words[i]+" "+words[i], stray, words[i]+" "+stray, words[i]+stray, words[i]+"\n(id)")
	return strings.Join(words, " ")
}
