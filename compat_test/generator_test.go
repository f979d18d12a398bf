package compat_test

import (
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

// family is a group of commands for the random sequences.
type family struct {
	name      string
	templates []template
	// pools are the placeholders that this family adds to those of the others.
	pools map[string]pool
	// valueType is what TYPE calls the values of this family, if it has any of
	// its own, and sameValue compares one on both servers.
	valueType string
	sameValue func(p *pair, key string)
}

func families() []family {
	return []family{
		stringFamily(), bitFamily(), hyperLogLogFamily(), hashFamily(), setFamily(), listFamily(), sortedSetFamily(), sortFamily(),
		keyFamily(), expiryFamily(), scriptFamily(), functionFamily(), transactionFamily(), connectionFamily(),
	}
}

// template describes the forms of a command:
//
//	<name>   a word from the pool of that name
//	(a|b c)  one of the alternatives
//	[a|b c]  one of them, or nothing
//	{a|b c}  one of them, one to three times over
type template struct {
	syntax string
	relax  relaxation
}

// pool makes a word for a placeholder.
type pool func(g *generator) string

func oneOf(words ...string) pool {
	return func(g *generator) string { return pick(g, words) }
}

// mostly draws from rare one time in eight.
func mostly(usual, rare pool) pool {
	return func(g *generator) string {
		if g.oneIn(8) {
			return rare(g)
		}
		return usual(g)
	}
}

// generator makes commands. The same seed gives the same commands.
type generator struct {
	*rand.Rand
	pools map[string]pool
	// usedLifetimes keeps two relative expiries from ever being close.
	usedLifetimes map[int]bool
}

func newGenerator(seed uint64) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), pools: map[string]pool{}, usedLifetimes: map[int]bool{}}
	for _, f := range families() {
		maps.Copy(g.pools, f.pools)
	}
	return g
}

// avoid keeps the words that contain a text out of every pool.
func (g *generator) avoid(text string) {
	for name, draw := range g.pools {
		g.pools[name] = func(g *generator) string {
			word := draw(g)
			for strings.Contains(word, text) {
				word = draw(g)
			}
			return word
		}
	}
}

func pick[T any](g *generator, from []T) T { return from[g.IntN(len(from))] }

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

var syntaxToken = regexp.MustCompile(`[][(){}|]|[^][(){}|\s]+`)

// command makes one form of the template.
func (g *generator) command(t template) []string {
	return g.expand(syntaxToken.FindAllString(t.syntax, -1))
}

func (g *generator) expand(tokens []string) []string {
	var words []string
	for len(tokens) > 0 {
		token, length := tokens[0], 1
		switch token[0] {
		case '<':
			words = append(words, g.pools[strings.Trim(token, "<>")](g))
		case '(', '[', '{':
			var alternatives [][]string
			alternatives, length = splitGroup(tokens)
			for range g.repeats(token) {
				words = append(words, g.expand(pick(g, alternatives))...)
			}
		default:
			words = append(words, token)
		}
		tokens = tokens[length:]
	}
	return words
}

func (g *generator) repeats(bracket string) int {
	switch bracket {
	case "[":
		return g.IntN(2)
	case "{":
		return 1 + g.IntN(3)
	}
	return 1
}

// splitGroup returns the alternatives of the group that tokens start with, and its length.
func splitGroup(tokens []string) (alternatives [][]string, length int) {
	depth, start := 0, 1
	for i, token := range tokens {
		switch token {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			depth--
			if depth == 0 {
				return append(alternatives, tokens[start:i]), i + 1
			}
		case "|":
			if depth == 1 {
				alternatives, start = append(alternatives, tokens[start:i]), i+1
			}
		}
	}
	panic("unclosed group in " + strings.Join(tokens, " "))
}

// spoil makes one mistake in a command, or changes the case of a word. No
// mistake may give a key a short life or a huge size, so the junk has no small
// positive number and no word that introduces an expiry.
func (g *generator) spoil(args []string) []string {
	junk := pick(g, []string{
		"", "junk", "NX", "0", "-1", "-0", "+1", "01", " 1", "1.5", "0x10", "a\r\nb", "\xff",
		"9223372036854775807", "9223372036854775808", "-9223372036854775808",
	})
	at := g.IntN(len(args))
	if at == 0 && g.oneIn(2) {
		return append(args, junk)
	}
	switch mistake := g.IntN(6); {
	case at == 0 || mistake == 0:
		args[at] = strings.ToLower(args[at])
	case mistake == 1:
		args = args[:at]
	case mistake == 2:
		args = slices.Delete(args, at, at+1)
	case mistake == 3:
		args = slices.Insert(args, at, junk)
	default:
		args[at] = junk
	}
	return args
}
