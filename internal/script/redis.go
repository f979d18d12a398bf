package script

import (
	"fmt"
	"log/slog"
	"strings"

	"github.com/cellserver/cellserver/internal/script/libc"
	"github.com/cellserver/cellserver/internal/script/lua"
	"github.com/cellserver/cellserver/internal/script/lualib"
	"github.com/cellserver/cellserver/internal/version"
)

const replicateAll = 3

// newRedisLibrary returns what scripts and functions both have, not yet sealed.
func newRedisLibrary(L *lua.State) *lua.Table {
	redis := lualib.NewLibrary(L, lualib.Functions{
		"call": call, "pcall": protectedCall, "acl_check_cmd": aclCheck,
		"error_reply": errorReply, "status_reply": statusReply,
		"sha1hex": sha1hex, "log": writeLog, "setresp": setresp, "set_repl": setRepl,
	})
	defineLevelsAndVersion(L, redis)
	defineNumbers(L, redis, []constant{{"REPL_NONE", 0}, {"REPL_AOF", 1}, {"REPL_SLAVE", 2}, {"REPL_REPLICA", 2}, {"REPL_ALL", replicateAll}})
	return redis
}

// defineScriptsOwn adds what functions lack.
func defineScriptsOwn(L *lua.State, redis *lua.Table) {
	lualib.Define(L, redis, "replicate_commands", lua.Builtin(func(L *lua.State) int { return L.Return(lua.True) }))
	// These two are for a debugger, and do this much in Redis without one.
	lualib.Define(L, redis, "breakpoint", lua.Builtin(func(L *lua.State) int { return L.Return(lua.False) }))
	lualib.Define(L, redis, "debug", lua.Builtin(func(*lua.State) int { return 0 }))
}

type constant struct {
	name  string
	value int
}

func defineNumbers(L *lua.State, library *lua.Table, constants []constant) {
	for _, c := range constants {
		lualib.Define(L, library, c.name, lua.Int(c.value))
	}
}

func defineLevelsAndVersion(L *lua.State, redis *lua.Table) {
	var major, minor, patch int
	_, _ = fmt.Sscanf(version.Redis, "%d.%d.%d", &major, &minor, &patch) // a constant
	defineNumbers(L, redis, []constant{
		{"LOG_DEBUG", 0}, {"LOG_VERBOSE", 1}, {"LOG_NOTICE", 2}, {"LOG_WARNING", 3},
		{"REDIS_VERSION_NUM", major<<16 | minor<<8 | patch},
	})
	lualib.Define(L, redis, "REDIS_VERSION", lua.String(version.Redis))
}

// refuse raises an error as the functions of this library do, in a table.
func refuse(L *lua.State, message string) int { return L.Fail(errorTable(L, message)) }

const wrongArguments = "ERR wrong number or type of arguments"

func errorReply(L *lua.State) int {
	if L.Top() != 1 || !L.Arg(1).IsString() {
		return L.Return(errorTable(L, wrongArguments))
	}
	code, message, hasCode := strings.Cut(strings.TrimPrefix(libc.UntilZero(L.Arg(1).Text()), "-"), " ")
	if !hasCode {
		code, message = "ERR", code
	}
	return L.Return(errorTable(L, code+" "+strings.Trim(message, "\r\n")))
}

func statusReply(L *lua.State) int {
	if L.Top() != 1 || !L.Arg(1).IsString() {
		return L.Return(errorTable(L, wrongArguments))
	}
	return L.Return(withField(L, okField, L.Arg(1)))
}

func sha1hex(L *lua.State) int {
	if L.Top() != 1 {
		return refuse(L, "ERR wrong number of arguments")
	}
	text, _ := L.ToString(L.Arg(1))
	sha := Sum(text.Bytes())
	return L.Return(L.NewBytes(sha[:]))
}

func writeLog(L *lua.State) int {
	const longest = 1024
	levels := [...]slog.Level{slog.LevelDebug, slog.LevelDebug, slog.LevelInfo, slog.LevelWarn}
	n, isNumber := L.Arg(1).ToNumber()
	level := libc.Truncate(n)
	switch {
	case L.Top() < 2:
		return refuse(L, "ERR redis.log() requires two arguments or more.")
	case !isNumber:
		return refuse(L, "ERR First argument must be a number (log level).")
	case level < 0 || level >= int64(len(levels)):
		return refuse(L, "ERR Invalid log level.")
	}
	var parts []string
	for i := 2; i <= L.Top(); i++ {
		if text, ok := L.ToText(L.Arg(i)); ok {
			parts = append(parts, text[:min(len(text), longest)])
		}
	}
	message := strings.Join(parts, " ")
	machineOf(L).job.Host.Log(levels[level], strings.Clone(message[:min(len(message), longest)]))
	L.Poll()
	return 0
}

// onlyArgument reads the argument of a function that takes one number.
func onlyArgument(L *lua.State, function string) int64 {
	if L.Top() != 1 {
		L.Throw(errorTable(L, "ERR redis."+function+"() requires one argument."))
	}
	n, _ := L.Arg(1).ToNumber()
	return libc.Truncate(n)
}

func setresp(L *lua.State) int {
	protocol := onlyArgument(L, "setresp")
	if protocol != 2 && protocol != 3 {
		return refuse(L, "ERR RESP version must be 2 or 3.")
	}
	machineOf(L).resp3 = protocol == 3
	return 0
}

// setRepl has no effect: every write is logged and replicated.
func setRepl(L *lua.State) int {
	if onlyArgument(L, "set_repl")&^replicateAll != 0 {
		return refuse(L, "ERR Invalid replication flags. Use REPL_AOF, REPL_REPLICA, REPL_ALL or REPL_NONE.")
	}
	return 0
}
