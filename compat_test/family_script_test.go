package compat_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/script"
)

func randomScripts() []string {
	return []string{
		"return redis.call('get', KEYS[1])",
		"return redis.call('incrby', KEYS[1], ARGV[1])",
		"return redis.pcall('append', KEYS[1], ARGV[1])",
		"redis.setresp(3) return {redis.pcall('get', KEYS[1]), true}",
		"redis.call('select', 1) return redis.call('del', unpack(KEYS))",
		"return {#KEYS, #ARGV, tostring(tonumber(ARGV[1] or ''))}",
		"#!lua flags=no-writes\nreturn redis.call('set', KEYS[1], 1)",
		"#!lua\nreturn redis.call('exists', KEYS[1])",
	}
}

// hasSpoiltScript is true if the script may have a syntax error, whose wording differs.
func hasSpoiltScript(args []string) bool {
	at := slices.IndexFunc(args, func(arg string) bool {
		return slices.Contains([]string{"EVAL", "EVAL_RO", "LOAD"}, strings.ToUpper(arg))
	})
	return at >= 0 && at+1 < len(args) && !slices.Contains(randomScripts(), args[at+1])
}

func scriptFamily() family {
	scripts := randomScripts()
	var names []string
	for _, text := range scripts {
		sha := script.Sum([]byte(text))
		names = append(names, string(sha[:]))
	}
	return family{
		name:  "scripts",
		pools: map[string]pool{"script": oneOf(scripts...), "sha": oneOf(names...)},
		templates: []template{
			{"(EVAL|EVAL|EVAL_RO) <script> (1 <key>|2 <key> <key>) [<value>]", exactly},
			{"(EVALSHA|EVALSHA|EVALSHA_RO) <sha> (1 <key>|2 <key> <key>) [<value>]", exactly},
			{"SCRIPT (LOAD <script>|EXISTS {<sha>}|FLUSH [SYNC|ASYNC]|KILL)", exactly},
		},
	}
}

// luaGrammar makes programs that mix the constructs for which a compiler has to
// share out registers. The first two forms of each rule lead to an end.
func luaGrammar() map[string][]string {
	return map[string][]string{
		"V": {"a", "b", "c", "p", "t[1]", "t.x", "t[k]", "u"},
		"N": {"V", "3", "V", "0.1", "010", "'7'", "(N + N)", "N - N", "N * 2", "N % 7", "-(N + 0.37)", "#t", "#(N .. 'x')", "(...)",
			"id(N)", "(two(N))", "o:add(N)", "(C and N or N)", "(nil or N)", "(N and N)", "({N, N})[2]", "({x = two(N), N}).x",
			"(function(...) return N end)(N)", "select('#', L)", "(select(2, pcall(id, N)))", "fs[#fs]()"},
		"C": {"V", "false", "nil", "true", "N == N", "N + 0 < N + 0", "N + 0 >= 3", "not (C)", "(C and C)", "(C or C)", "not V"},
		"L": {"N", "N, N", "two(N)", "N, two(N)", "...", "N, ...", "two(N), N", "unpack({N, N})"},
		"S": {"V = N", "V, V = N, N", "V = C and N or N", "V, V, V = N, two(N)", "V = N, N", "V, V = ...", "k, t[k] = 3 - k, N",
			"local a, b = N, N", "local c = N", "log[#log + 1] = tostring(C)", "log[#log + 1] = N .. '|' .. N", "log[#log + 1] = #{L}",
			"do local z = C log[#log + 1] = tostring(z) z = C log[#log + 1] = tostring(z) end", "t.y = C log[#log + 1] = tostring(t.y)",
			"if C then B end", "if C then B elseif C then B else B end", "do B end",
			"for c = 1, '2' do B if C then B break end end", "for _, b in next, {1, 2} do B end",
			"for _, a in ipairs({4, 5}) do B end", "repeat B until true", "for _ in pairs(t) do if false then B end break end",
			"do local n = 0 while n < 2 and (C or n < 1) do n = n + 1 B end end",
			"do local n = 0 while (false and C) or n < 2 do n = n + 1 end log[#log + 1] = n end",
			"do local n = 0 repeat if nil then B end n = n + 1 until n > 1 and (C or n > 2) log[#log + 1] = n end",
			"while C do B break end",
			"fs[#fs + 1] = function() a = a + 1 return a end", "pcall(function(...) B error() end, 1, 2)",
			"coroutine.wrap(function(...) B end)(5, 6)", "do local function f(p, ...) B end f(N, 8, 9) end"},
		"B": {"S;", "S; S;", "S; S; S;"},
	}
}

func TestRandomProgramsAgree(t *testing.T) {
	const frame = `local u, log, fs = 9, {}, {function() return 1 end}
		local function id(x) return x end
		local function two(x) return x, 2 end
		local o = {add = function(self, x) return x + 1 end}
		local function main(p, ...)
			local a, b, c, k, t = 1, 2, 3, 1, {4, 5, x = 6}
			%s
			return table.concat({a, b, c, p, u, t[1], t[2], t.x}, ' ')
		end
		return {main(7, 8, 9), log}`
	grammar, symbol := luaGrammar(), regexp.MustCompile(`\b[VNCLSB]\b`)
	p := runBoth(t).compare(t, 2).connect()
	g := newGenerator(*seedFlag)
	var expand func(text string, depth int) string
	expand = func(text string, depth int) string {
		return symbol.ReplaceAllStringFunc(text, func(name string) string {
			forms := grammar[name]
			if depth == 0 {
				forms = forms[:2]
			}
			return expand(pick(g, forms), max(0, depth-1))
		})
	}
	bodies := make([]string, 100**sequencesFlag)
	for i := range bodies {
		bodies[i] = expand("S;", 2+i%5)
	}
	slices.SortFunc(bodies, func(a, b string) int { return len(a) - len(b) }) // so that a failure is short
	// After 256 constants, a function's others no longer fit in an operand.
	var crowd strings.Builder
	for i := range 256 {
		fmt.Fprintf(&crowd, "id(%d.5) ", i)
	}
	for _, body := range bodies {
		program := fmt.Sprintf(frame, pick(g, []string{"", "", "", crowd.String()})+body)
		want, redisErr := p.redis.Do("EVAL", program, "0")
		got, ourErr := p.ours.Do("EVAL", program, "0")
		if redisErr != nil || ourErr != nil || want.IsError() || got.Wire != want.Wire {
			t.Fatalf("%s\n  Redis %q %v\n  ours  %q %v", body, want.Wire, redisErr, got.Wire, ourErr)
		}
	}
}
