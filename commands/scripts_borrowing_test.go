package commands

import (
	"bytes"
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// lending runs a command with strings of the arena, which is wiped after the run, so that a handler which keeps one
// keeps zeros. It describes the reply as inLua does.
const lending = `local function describe(v)
	if type(v) == 'number' then return ('%.17g'):format(v) end
	if type(v) ~= 'table' then return type(v) == 'string' and '$' .. v or tostring(v) end
	local parts = {}
	for key, item in pairs(v) do parts[#parts + 1] = describe(key) .. '=' .. describe(item) end
	table.sort(parts)
	return '{' .. table.concat(parts, ' ') .. '}'
end
local words = {}
for i = 2, #ARGV do words[i - 1] = ARGV[i] .. '' end
redis.setresp(ARGV[1])
local reply = redis.pcall(unpack(words))
for i, word in ipairs(words) do
	if word ~= ARGV[i + 1] then return 'the command changed its argument ' .. i end
end
return describe(reply)`

// inLua describes what a script should make of a reply.
func inLua(r testkit.Reply) string {
	if r.Null && r.Kind != '_' {
		return "false"
	}
	table := func(entries ...string) string {
		return "{" + strings.Join(slices.Sorted(slices.Values(entries)), " ") + "}"
	}
	number := func() string {
		f, _ := strconv.ParseFloat(r.Text, 64)
		return strings.ToLower(strings.TrimPrefix(fmt.Sprintf("%.17g", f), "+"))
	}
	var entries []string
	for i, item := range r.Items {
		switch {
		case r.Kind == '*':
			entries = append(entries, fmt.Sprint(i+1, "=", inLua(item)))
		case r.Kind == '~':
			entries = append(entries, inLua(item)+"=true")
		case i%2 == 1:
			entries = append(entries, inLua(r.Items[i-1])+"="+inLua(item))
		}
	}
	entries = slices.DeleteFunc(entries, func(entry string) bool { return strings.HasSuffix(entry, "=nil") })
	switch r.Kind {
	case '_':
		return "nil"
	case '#':
		return strconv.FormatBool(r.Text == "t")
	case ':':
		return number()
	case ',':
		return table("$double=" + number())
	case '+':
		return table("$ok=$" + r.Text)
	case '-':
		return table("$err=$"+r.Text, "$ignore_error_stats_update=true")
	case '=':
		return table("$verbatim_string=" + table("$format=$txt", "$string=$"+r.Text))
	case '*':
		return table(entries...)
	case '~':
		return table("$set=" + table(entries...))
	case '%':
		return table("$map=" + table(entries...))
	}
	return "$" + r.Text
}

// readingOperands are tried on each command that does not write. Some suit each of them.
var readingOperands = []string{
	"", "K", "K J", "K a", "K a b", "K 1", "K 0", "K 0 -1", "K 0 -1 WITHSCORES", "K -inf +inf", "K +inf -inf", "K - +", "K + -", "K a WITHSCORE",
	"K -2 WITHVALUES", "K GET u8 0", "K ALPHA GET #", "0 0", "0 0 0",
	"K J IDX", "1 K", "2 K J WITHSCORES", "1", "get", "get a", "K FIELDS 1 a",
}

// scriptRequests has some for each command that a script may call.
func scriptRequests(e *Engine) map[*command][]string {
	requests := map[*command][]string{}
	for _, example := range writeExamples {
		cmd := e.inner().Table().Find(bytes.Fields([]byte(example)))
		requests[cmd] = append(requests[cmd], example)
	}
	for _, cmd := range e.inner().Table().All() {
		for _, operands := range readingOperands {
			request := strings.ReplaceAll(cmd.Name, "|", " ") + " " + operands
			words := bytes.Fields([]byte(request))
			if cmd.Flags&write == 0 && cmd.Accepts(len(words)) && e.inner().Table().Find(words) == cmd {
				requests[cmd] = append(requests[cmd], request)
			}
		}
	}
	maps.DeleteFunc(requests, func(cmd *command, _ []string) bool { return cmd.Flags&noScript != 0 })
	return requests
}

// unrepeatable commands draw lots, or tell of the server itself.
var unrepeatable = strings.Fields("cl.seen spop srandmember hrandfield zrandmember randomkey scan keys info memory|stats lastsave")

func TestEveryCommandOnlyBorrowsAScriptsStrings(t *testing.T) {
	binary := exampleValues(t)
	host, twinHost := newTestHost(t, "--busy-reply-threshold", "0"), newTestHost(t)
	twinHost.Clock = host.Clock
	scripted, direct := newTestClient(t, NewEngine(host)), newTestClient(t, NewEngine(twinHost))
	usePolicies(t, scripted.engine, examplePlan)
	usePolicies(t, direct.engine, examplePlan)
	binary["K"], binary["J"], binary["N"] = "key", "other", "2"
	for cmd, requests := range scriptRequests(scripted.engine) {
		succeeded := false
		for n := range 2 * len(startingKeys) * len(requests) {
			start, request, protocol := startingKeys[n/2%len(startingKeys)], requests[n/2/len(startingKeys)], strconv.Itoa(2+n%2)
			if start != startingKeys[0] && !strings.Contains(request, " K") {
				continue
			}
			args := strings.Fields(request)
			for i, word := range args[1:] {
				args[1+i] = cmp.Or(binary[word], word)
			}
			writes := cmd.Flags&write != 0
			for _, c := range []*testClient{scripted, direct} {
				c.do("SELECT 2\nDEL key other\nSELECT 1\nDEL key other\nSELECT 0\nDEL key other\n" + strings.ReplaceAll(start, " K ", " key "))
			}
			got := scripted.ask(slices.Concat([]string{"EVAL", lending, "0", protocol}, args)...).Text
			direct.do("HELLO " + protocol + "\nMULTI") // where nothing blocks, as in a script
			direct.ask(args...)
			want := direct.ask("EXEC")
			if want.IsError() {
				continue
			}
			succeeded = succeeded || !want.Items[0].IsError()
			if slices.Contains(unrepeatable, cmd.Name) && !strings.HasPrefix(got, "the command") {
				continue
			}
			if got != inLua(want.Items[0]) || writes && !maps.Equal(dataOf(scripted.engine), dataOf(direct.engine)) {
				t.Errorf("%s after %.20s in RESP%s:\n got %.200q\nwant %.200q, and the same keys", request, start, protocol, got, inLua(want.Items[0]))
				break
			}
		}
		if !succeeded && cmd.Group != "cluster" { // which only refuse outside one
			t.Errorf("no request for %s succeeds: add to readingOperands", cmd.Name)
		}
	}
}

func TestNoStringOfAScriptOutlivesItsRun(t *testing.T) {
	const made = "local s = 'MA' .. 'DE' "
	for _, c := range []struct{ before, script, after, want string }{
		{"", "error(s)", "", "user_script:1: MADE"},
		{"", "return {err = s .. ' x'}", "INFO errorstats", "errorstat_MADE:"},
		{"", "error({err = s .. ' x'})", "INFO errorstats", "errorstat_MADE:"},
		{"", "return {err = ARGV[1]}", "INFO errorstats", "errorstat_GIVEN:"},
		{"", "error({err = ARGV[1]})", "INFO errorstats", "errorstat_GIVEN:"},
		{"", "redis.log(redis.LOG_WARNING, s)", "", "message=MADE"},
		{"CONFIG SET slowlog-log-slower-than 0", "redis.call('echo', s)", "SLOWLOG GET", "\nMADE\r"},
		{"", "redis.call('cl.throttle', s, 0, 1, 60, 1) redis.call('cl.throttle', s, 0, 1, 60, 1)", "CL.TOP", "\nMADE\r"},
		{"HELLO 3\nCLIENT TRACKING on", "redis.call('get', s)", "SET MADE 1\nPING", "invalidate\r\n*1\r\n$4\r\nMADE"},
		{"HELLO 3\nSUBSCRIBE MADE", "redis.call('publish', s, s)", "PING", "\nMADE\r\n$4\r\nMADE"},
		{"HELLO 3\nCONFIG SET notify-keyspace-events EA\nPSUBSCRIBE *", "redis.call('set', s, 1)", "PING", ":set\r\n$4\r\nMADE"},
		{"MULTI", "return {s, ARGV[1]}", "EVAL \"return 'ot' .. 'her'\" 0\nEXEC", "\nMADE\r\n$8\r\nGIVEN it\r"},
		{"", "redis.call('set', s, ARGV[1])", "", "[set MADE GIVEN it]"},
	} {
		var log strings.Builder
		host := newTestHost(t)
		host.Log = slog.New(slog.NewTextHandler(&log, nil))
		e := NewEngine(host)
		client, effects := newTestClient(t, e), captureEffects(e)
		client.do(c.before)
		request := testkit.AppendCommand(nil, "EVAL", made+c.script, "0", "GIVEN it")
		client.Serve(request)
		clear(request)
		if seen := client.do(c.after) + log.String() + effects(); !strings.Contains(strings.ToUpper(seen), strings.ToUpper(c.want)) {
			t.Errorf("%s: %q is not in %q", c.script, c.want, seen)
		}
	}
}

func TestAMonitorSeesAScriptsStrings(t *testing.T) {
	c := newLoneClient(t)
	monitor := newTestClient(t, c.engine)
	monitor.do("MONITOR")
	c.eval("redis.call('ec' .. 'ho', 'ma' .. 'de')")
	testkit.ExpectParts(t, monitor.do(""), `lua] "echo" "made"`)
}
