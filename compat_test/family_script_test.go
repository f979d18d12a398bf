package compat_test

import (
	"slices"
	"strings"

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
