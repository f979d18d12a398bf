package compat_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

var (
	errorCount = regexp.MustCompile(`(?m)^(errorstat_|total_error_replies|cmdstat_(eval|incr|get|ping|subscribe|exec)).*\r`)
	timings    = regexp.MustCompile(`,usec=.*usec_per_call=[\d.]+|(failed_calls=\d+).*`)
)

func errorCounts(conn testkit.Conn) string {
	lines := errorCount.FindAllString(conn.Must("INFO", "everything").Text, -1)
	slices.Sort(lines)
	return strings.ReplaceAll(timings.ReplaceAllString(strings.Join(lines, "\n"), "$1"), "\r", "")
}

func TestErrorsOfScriptsAreCountedAlike(t *testing.T) {
	p := runBoth(t).compare(t, 2).connect()
	p.same("RPUSH list a")
	countedAlike := func(requests ...[]string) {
		t.Helper()
		counts := func(conn testkit.Conn) string {
			conn.Must("SCRIPT", "FLUSH") // with what is known of earlier trials
			conn.Must("CONFIG", "RESETSTAT")
			for _, request := range requests {
				if _, err := conn.Do(request...); err != nil {
					t.Fatal(request, err)
				}
			}
			return errorCounts(conn)
		}
		if got, want := counts(p.ours), counts(p.redis); got != want || want == "" {
			t.Errorf("%q\n  Redis %q\n  ours  %q", requests, want, got)
		}
	}
	for _, text := range []string{
		"return 1",
		"return {err = 'MINE oh'}", "return {err = 'oh'}", "return {err = '-MINE oh'}", "return redis.error_reply('oh')",
		"return {1, {err = 'ONE x'}, {{err = 'TWO x'}}, {err = 'ONE y'}}",
		"return {err = 'MINE oh', ignore_error_stats_update = true}", "error({err = 'MINE oh', ignore_error_stats_update = true})",
		"return {{err = 'MINE oh', ignore_error_stats_update = 1}}", "return {err = 'MINE oh', ignore_error_stats_update = false}",
		"error({err = 'MINE oh'})", "error('MINE oh')", "error({})", "error()", "return {} + 1", "return missing", "return +",
		"redis.call('incr', 'list')", "redis.pcall('incr', 'list')", "return redis.pcall('incr', 'list')",
		"return {1, redis.pcall('incr', 'list')}", "error(redis.pcall('incr', 'list'))",
		"return {redis.pcall('incr', 'list'), {err = 'MINE oh'}, redis.pcall('incr', 'list'), {err = 'MINE too'}}",
		"pcall(redis.call, 'incr', 'list')", "error(select(2, pcall(redis.call, 'incr', 'list')), 0)",
		"error(select(2, xpcall(function() redis.call('incr', 'list') end, function(e) return e end)))",
		"return {err = redis.pcall('incr', 'list').err}",
		"redis.call('get', {})", "redis.pcall('get', {})", "return redis.pcall('get', {})", "redis.call()", "redis.pcall()",
		"redis.call('get')", "redis.pcall('get')", "return redis.pcall('get')", "redis.call('nothing')", "redis.pcall('nothing')",
		"redis.call('subscribe', 'c')", "redis.sha1hex()", "pcall(redis.setresp, 4)", "redis.log()", "redis.acl_check_cmd('nothing')",
	} {
		countedAlike([]string{"EVAL", text, "0"})
		countedAlike([]string{"EVAL_RO", text, "0"})
		countedAlike([]string{"MULTI"}, []string{"EVAL", text, "0"}, []string{"EXEC"})
		// PUBSUB cannot be part of a trial, so all before it is undone and done again.
		countedAlike([]string{"EVAL", "local ok, result = xpcall(function() " + text + " end, function(e) return e end) " +
			"redis.call('pubsub', 'numpat') if ok then return result end error(result, 0)", "0"})
	}
	countedAlike([]string{"EVALSHA", strings.Repeat("0", 40), "0"})
	countedAlike([]string{"EVAL", "return 1", "2"})
	countedAlike([]string{"EVAL", "#!lua flags=odd\nreturn 1", "0"})
	countedAlike([]string{"EVAL_RO", "#!lua\nreturn 1", "0"})
}
