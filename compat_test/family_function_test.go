package compat_test

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cellserver/cellserver/internal/dev/testkit"
	"github.com/cellserver/cellserver/internal/rdb"
)

// randomLibraries share at most one function's name with each other, since Redis reports any of several.
func randomLibraries() []string {
	return []string{
		`#!lua name=a
		local calls = 0
		redis.register_function('add', function(keys, args) return redis.call('incrby', keys[1], args[1]) end)
		redis.register_function('count', function(keys) calls = calls + 1 return {calls, redis.pcall('append', keys[1], calls)} end)`,
		`#!lua name=a
		redis.register_function{function_name = 'get', flags = {'no-writes'}, description = 'Reads.',
			callback = function(keys) redis.setresp(3) return {redis.pcall('get', keys[1]), true} end}`,
		`#!lua name=b
		redis.register_function('ADD', function(keys) redis.call('select', 1) return redis.call('del', unpack(keys)) end)`,
		`#!lua name=b
		local seen = {}
		redis.register_function{function_name = 'seen', flags = {'allow-oom', 'no-writes'},
			callback = function(keys, args) seen[#seen % 3 + 1] = args[1] return {#keys, seen} end}`,
		`#!lua name=B
		redis.register_function{function_name = 'get', flags = {'no-writes'}, callback = function(keys) return redis.call('set', keys[1], 1) end}`,
	}
}

func functionFamily() family {
	var payloads []string
	for _, source := range randomLibraries() {
		payloads = append(payloads, string(rdb.EncodeLibraries([]string{source})))
	}
	call := template{"(FCALL|FCALL|FCALL_RO) (add|Add|count|get|seen) (1 <key>|2 <key> <key>) [<value>]", exactly}
	return family{
		name:  "functions",
		pools: map[string]pool{"library": oneOf(randomLibraries()...), "libraries": oneOf(payloads...)},
		templates: []template{
			call, call, call,
			{"FUNCTION LOAD [REPLACE] <library>", exactly},
			{"FUNCTION (RESTORE <libraries> [FLUSH|APPEND|REPLACE]|DELETE (a|b|B)|STATS|KILL|FLUSH [SYNC|ASYNC])", exactly},
			{"FUNCTION LIST [LIBRARYNAME (a|b|*)] [WITHCODE]", sameLibraries},
		},
	}
}

// sameLibraries is for FUNCTION LIST, in which Redis has libraries and functions in any order.
func sameLibraries(_ *pair, got, want testkit.Reply) bool {
	return slices.Equal(describeLibraries(got), describeLibraries(want))
}

func describeLibraries(list testkit.Reply) (libraries []string) {
	for _, library := range list.Items {
		var parts []string
		for _, part := range library.Items {
			parts = append(parts, string(part.Kind)+part.Text+unorderedWire(part.Items))
		}
		libraries = append(libraries, fmt.Sprintf("%c%q", library.Kind, parts))
	}
	slices.Sort(libraries)
	return libraries
}

func unorderedWire(items []testkit.Reply) string {
	var wires []string
	for _, item := range items {
		wires = append(wires, item.Wire)
	}
	slices.Sort(wires)
	return strings.Join(wires, "")
}
