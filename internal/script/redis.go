package script

import (
	"fmt"
	"log/slog"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/cellserver/cellserver/internal/script/lualib"
	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/internal/version"
)

// A Host is the server, as the running script sees it.
type Host interface {
	// Call runs a command and returns its encoded reply, which is valid until the next call.
	Call(args [][]byte, resp3 bool) []byte
	// Permits reports whether the script's user may run a command.
	Permits(args [][]byte) (bool, error)
	Log(level slog.Level, message string)
}

const replicateAll = 3

func (m *machine) openRedis() {
	redis := m.root.SetFuncs(m.root.NewTable(), map[string]lua.LGFunction{
		"call":         func(L *lua.LState) int { return m.command(L, throw) },
		"pcall":        func(L *lua.LState) int { return m.command(L, giveOne) },
		"error_reply":  errorReply,
		"status_reply": statusReply,
		"sha1hex":      sha1hex,
		"log":          m.log, "setresp": m.setresp, "set_repl": setRepl, "acl_check_cmd": m.aclCheck,
		"replicate_commands": func(L *lua.LState) int { return give(L, lua.LTrue) },
		// These two are for a debugger, and do this much in Redis without one.
		"breakpoint": func(L *lua.LState) int { return give(L, lua.LFalse) },
		"debug":      func(*lua.LState) int { return 0 },
	})
	var major, minor, patch int
	_, _ = fmt.Sscanf(version.Redis, "%d.%d.%d", &major, &minor, &patch) // a constant
	for name, n := range map[string]int{
		"LOG_DEBUG": 0, "LOG_VERBOSE": 1, "LOG_NOTICE": 2, "LOG_WARNING": 3,
		"REPL_NONE": 0, "REPL_AOF": 1, "REPL_SLAVE": 2, "REPL_REPLICA": 2, "REPL_ALL": replicateAll,
		"REDIS_VERSION_NUM": major<<16 | minor<<8 | patch,
	} {
		redis.RawSetString(name, lua.LNumber(n))
	}
	redis.RawSetString("REDIS_VERSION", lua.LString(version.Redis))
	m.globals.RawSetString("redis", redis)
}

func giveOne(L *lua.LState, value lua.LValue) int { return give(L, value) }

func errorTable(message string) *lua.LTable { return field("err", lua.LString(message)) }

// command runs the command in the arguments, and passes an error to fail.
func (m *machine) command(L *lua.LState, fail func(*lua.LState, lua.LValue) int) int {
	if err := m.readCommand(L); err != nil {
		return fail(L, errorTable(err.Error()))
	}
	reply := m.host.Call(m.args, m.resp3)
	value, _ := decodeReply(reply)
	if reply[0] == '-' {
		return fail(L, value)
	}
	return give(L, value)
}

// readCommand fills m.args.
func (m *machine) readCommand(L *lua.LState) error {
	const maxCommandSize = 2 * lualib.MaxStringSize
	if L.GetTop() == 0 {
		return Error("ERR Please specify at least one argument for this redis lib call")
	}
	m.args, m.argBytes = m.args[:0], m.argBytes[:0]
	for i, top := 1, L.GetTop(); i <= top; i++ {
		start := len(m.argBytes)
		switch v := L.Get(i).(type) {
		case lua.LString:
			if len(v) > maxCommandSize-start {
				return Error("ERR Lua redis lib command arguments are too long")
			}
			m.argBytes = append(m.argBytes, v...)
		case lua.LNumber:
			if v == 0 {
				v = 0 // not -0
			}
			m.argBytes = number.AppendFloat(m.argBytes, float64(v))
		default:
			return Error("ERR Lua redis lib command arguments must be strings or integers")
		}
		// If the buffer has moved, the earlier arguments are still good where they were.
		end := len(m.argBytes)
		m.args = append(m.args, m.argBytes[start:end:end])
	}
	return nil
}

func (m *machine) aclCheck(L *lua.LState) int {
	var permitted bool
	err := m.readCommand(L)
	if err == nil {
		permitted, err = m.host.Permits(m.args)
	}
	if err != nil {
		return throw(L, errorTable(err.Error()))
	}
	return give(L, lua.LBool(permitted))
}

const wrongArguments = "ERR wrong number or type of arguments"

func errorReply(L *lua.LState) int {
	text, ok := L.Get(1).(lua.LString)
	if !ok || L.GetTop() != 1 {
		return give(L, errorTable(wrongArguments))
	}
	code, message, hasCode := strings.Cut(strings.TrimPrefix(untilZero(text), "-"), " ")
	if !hasCode {
		code, message = "ERR", code
	}
	return give(L, errorTable(code+" "+strings.Trim(message, "\r\n")))
}

func statusReply(L *lua.LState) int {
	if L.Get(1).Type() != lua.LTString || L.GetTop() != 1 {
		return give(L, errorTable(wrongArguments))
	}
	return give(L, field("ok", L.Get(1)))
}

func sha1hex(L *lua.LState) int {
	if L.GetTop() != 1 {
		return throw(L, errorTable("ERR wrong number of arguments"))
	}
	text, _ := lualib.ToText(L.Get(1))
	sha := Sum([]byte(text))
	return give(L, lua.LString(sha[:]))
}

func (m *machine) log(L *lua.LState) int {
	const longest = 1024
	levels := [...]slog.Level{slog.LevelDebug, slog.LevelDebug, slog.LevelInfo, slog.LevelWarn}
	n, isNumber := lualib.ToNumber(L.Get(1))
	level := lualib.Truncate(n)
	switch {
	case L.GetTop() < 2:
		return throw(L, errorTable("ERR redis.log() requires two arguments or more."))
	case !isNumber:
		return throw(L, errorTable("ERR First argument must be a number (log level)."))
	case level < 0 || level >= int64(len(levels)):
		return throw(L, errorTable("ERR Invalid log level."))
	}
	var parts []string
	for i := 2; i <= L.GetTop(); i++ {
		if text, ok := lualib.ToText(L.Get(i)); ok {
			parts = append(parts, text[:min(len(text), longest)])
		}
	}
	message := strings.Join(parts, " ")
	m.host.Log(levels[level], message[:min(len(message), longest)])
	return 0
}

// onlyArgument reads the argument of a function that takes one number.
func onlyArgument(L *lua.LState, function string) int64 {
	if L.GetTop() != 1 {
		throw(L, errorTable("ERR redis."+function+"() requires one argument."))
	}
	n, _ := lualib.ToNumber(L.Get(1))
	return lualib.Truncate(n)
}

func (m *machine) setresp(L *lua.LState) int {
	protocol := onlyArgument(L, "setresp")
	if protocol != 2 && protocol != 3 {
		return throw(L, errorTable("ERR RESP version must be 2 or 3."))
	}
	m.resp3 = protocol == 3
	return 0
}

// setRepl has no effect: every write is logged and replicated.
func setRepl(L *lua.LState) int {
	if onlyArgument(L, "set_repl")&^replicateAll != 0 {
		return throw(L, errorTable("ERR Invalid replication flags. Use REPL_AOF, REPL_REPLICA, REPL_ALL or REPL_NONE."))
	}
	return 0
}
