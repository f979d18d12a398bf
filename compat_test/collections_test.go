package compat_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// refill gives a key a new value of up to most elements, each made by the template.
func (p *pair) refill(g *generator, command, key, element string, most int) {
	p.t.Helper()
	p.same("DEL " + key)
	if size := g.IntN(most + 1); size > 0 {
		p.send(exactly, g.command(template{syntax: command + " " + key + strings.Repeat(" "+element, size)})...)
	}
}

func (p *pair) encodingInRedis(key string) string {
	return p.redis.Must("OBJECT", "ENCODING", key).Text
}

// TestSetAlgebraAsInRedis also compares the order, wherever Redis uses no hash table.
func TestSetAlgebraAsInRedis(t *testing.T) {
	both := runBoth(t)
	forEachSeed(t, func(t *testing.T, g *generator) {
		p := both.compare(t, 2+g.IntN(2)).connect()
		for _, size := range []int{3, 8, 8, 8, 30, 100, 400, 1500} {
			g.pools["number"], g.pools["word"], g.pools["input"] = numbered("", size), numbered("w", 1+size/4), numbered("s", 4)
			for i := range 4 {
				p.refill(g, "SADD", "s"+strconv.Itoa(i), pick(g, []string{"<number>", "(<number>|<number>|<word>)"}), 2*size>>g.IntN(3))
			}
			for range 8 {
				command, inputs := pick(g, []string{"SUNION", "SINTER", "SDIFF"}), g.command(template{syntax: "{<input>} [{<input>}]"})
				anyIs := func(encoding string) bool {
					return slices.ContainsFunc(inputs, func(key string) bool { return p.encodingInRedis(key) == encoding })
				}
				p.send(exactly, slices.Concat([]string{command + "STORE", "result"}, inputs)...)
				stored, replied := relaxation(exactly), relaxation(exactly)
				if anyIs("hashtable") || p.encodingInRedis("result") == "hashtable" || size > 100 && anyIs("listpack") {
					stored, replied = unordered, unordered
				} else if command != "SINTER" && anyIs("listpack") {
					replied = unordered // gathered in a hash table
				}
				p.send(stored, "SMEMBERS", "result")
				p.send(replied, append([]string{command}, inputs...)...)
				p.send(exactly, slices.Concat([]string{"SINTERCARD", strconv.Itoa(len(inputs))}, inputs, g.command(template{syntax: "[LIMIT <number>]"}))...)
				p.send(exactly, g.command(template{syntax: "SMOVE <input> <input> (<number>|<word>)"})...)
			}
		}
	})
}

// TestSortedSetAlgebraAsInRedis has scores whose sum depends on their order, and inputs of equal sizes.
func TestSortedSetAlgebraAsInRedis(t *testing.T) {
	both := runBoth(t)
	forEachSeed(t, func(t *testing.T, g *generator) {
		p := both.compare(t, 2+g.IntN(2)).connect()
		g.pools["score"] = mostly(numbered("0.", 1000), oneOf("0", "inf", "-inf", "1e308", "-1e308", "1e16", "-1", "5e-324"))
		g.pools["input"] = oneOf("z0", "z1", "z2", "z3", "set")
		for _, size := range []int{2, 4, 10, 150, 600} {
			g.pools["zmember"] = numbered("", size)
			p.refill(g, "SADD", "set", "<zmember>", 2*size)
			for i := range 4 {
				p.refill(g, "ZADD", "z"+strconv.Itoa(i), "<score> <zmember>", 3*size>>g.IntN(3))
			}
			for range 8 {
				command, count := pick(g, []string{"ZUNION", "ZINTER", "ZDIFF"}), 1+g.IntN(6)
				syntax := strconv.Itoa(count) + strings.Repeat(" <input>", count)
				p.send(exactly, g.command(template{syntax: "ZINTERCARD " + syntax + " [LIMIT <zmember>]"})...)
				if command != "ZDIFF" {
					syntax += " [WEIGHTS" + strings.Repeat(" <score>", count) + "] [AGGREGATE (SUM|MIN|MAX|COUNT)]"
				}
				args := g.command(template{syntax: syntax})
				p.send(exactly, slices.Concat([]string{command}, args, []string{"WITHSCORES"})...)
				p.send(exactly, slices.Concat([]string{command + "STORE", "result"}, args)...)
				p.same("ZRANGE result 0 -1 WITHSCORES", "OBJECT ENCODING result")
				p.send(exactly, g.command(template{syntax: "ZRANGESTORE part result (0|1|5) (-1|-3|127|128) [REV]"})...)
				p.same("ZRANGE part 0 -1 WITHSCORES", "OBJECT ENCODING part")
			}
		}
	})
}

// drawnElements gives each element of a reply as one text, with its value or score if it has one.
func drawnElements(reply testkit.Reply, parts int) (elements []string) {
	if len(reply.Items) > 0 && reply.Items[0].Kind == '*' {
		parts = 1
	}
	for group := range slices.Chunk(reply.Items, parts) {
		elements = append(elements, group[0].Wire)
		if parts == 2 {
			elements[len(elements)-1] += group[1].Wire
		}
	}
	return elements
}

// TestRandomElementsAsInRedis checks our draws against all that Redis holds.
func TestRandomElementsAsInRedis(t *testing.T) {
	both := runBoth(t)
	inBothProtocols(t, func(t *testing.T, protocol int) {
		p := both.compare(t, protocol).connect()
		g := newGenerator(*seedFlag)
		g.pools["number"], g.pools["word"] = numbered("", 100_000), numbered("w", 100_000)
		for _, tc := range []struct {
			add, element, draw string
			options            []string
		}{
			{"SADD", "<number>", "SRANDMEMBER", nil},
			{"SADD", "<word>", "SRANDMEMBER", nil},
			{"HSET", "<word> <number>", "HRANDFIELD", nil},
			{"HSET", "<word> <number>", "HRANDFIELD", []string{"WITHVALUES"}},
			{"ZADD", "<number> <word>", "ZRANDMEMBER", nil},
			{"ZADD", "<number> <word>", "ZRANDMEMBER", []string{"WITHSCORES"}},
		} {
			draw := func(count int) []string { return append([]string{tc.draw, "k", strconv.Itoa(count)}, tc.options...) }
			for _, size := range []int{1, 10, 100, 2000} {
				p.same("DEL k")
				p.send(exactly, g.command(template{syntax: tc.add + " k" + strings.Repeat(" "+tc.element, size)})...)
				small := size <= 100
				if small || tc.add == "ZADD" {
					p.send(exactly, draw(size)...)
				}
				all := drawnElements(p.redis.Must(draw(size)...), 1+len(tc.options))
				for _, count := range []int{1, 2, size / 20, size / 2, size - 1, size + 1, -1, -size - 5} {
					p.send(anyDrawn, draw(count)...)
					var places []int
					for _, element := range drawnElements(p.ours.Must(draw(count)...), 1+len(tc.options)) {
						places = append(places, slices.Index(all, element))
					}
					distinct := len(slices.Compact(slices.Sorted(slices.Values(places))))
					if slices.Contains(places, -1) || count > 0 && distinct < len(places) {
						t.Errorf("%q of %d gives the elements at %v", draw(count), size, places)
					}
				}
			}
		}
	})
}
