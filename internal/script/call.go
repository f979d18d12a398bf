package script

import (
	"log/slog"

	"github.com/cellserver/cellserver/internal/reply"
	"github.com/cellserver/cellserver/internal/script/lua"
	"github.com/cellserver/cellserver/internal/script/lualib"
	"github.com/cellserver/cellserver/internal/util/number"
)

// A Host is the server, as the running script sees it. It keeps no hold on what it is given.
type Host interface {
	// Call runs a command. Its reply is valid until the next call.
	Call(args [][]byte, resp3 bool) reply.Items
	// Permits reports whether the script's user may run a command.
	Permits(args [][]byte) (bool, error)
	Log(level slog.Level, message string)
	// RepliesError is told of each error in the script's reply, and whether that is one of its commands'.
	RepliesError(message string, passedOn bool)
}

func errorTable(L *lua.State, message string) lua.Value {
	return withField(L, lualib.ErrorField, L.NewString(message))
}

// call is redis.call.
func call(L *lua.State) int {
	value, failed := machineOf(L).command()
	if failed {
		return L.Fail(value)
	}
	return L.Return(value)
}

// protectedCall is redis.pcall.
func protectedCall(L *lua.State) int {
	value, _ := machineOf(L).command()
	return L.Return(value)
}

// command runs the command in the arguments.
func (m *machine) command() (value lua.Value, failed bool) {
	L := m.state
	if problem := m.readCommand(); problem != "" {
		return errorTable(L, problem), true
	}
	items := m.job.Host.Call(m.words, m.resp3)
	clear(m.words)
	L.Poll()
	value, _ = decode(L, items)
	return value, reply.Kind(items[0]) == reply.Error
}

// readCommand fills m.words with the strings' own bytes, and with numbers spelt out in m.digits.
func (m *machine) readCommand() (problem string) {
	const maxCommandSize = 2 * lua.MaxStringSize
	args := m.state.Args()
	if len(args) == 0 {
		return "ERR Please specify at least one argument for this redis lib call"
	}
	m.words, m.digits = m.words[:0], m.digits[:0]
	room := maxCommandSize
	for _, arg := range args {
		var word []byte
		switch {
		case arg.IsString():
			word = arg.Bytes()
		case arg.IsNumber():
			word = m.spell(arg.Float())
		default:
			clear(m.words)
			return "ERR Lua redis lib command arguments must be strings or integers"
		}
		if len(word) > room {
			clear(m.words)
			return "ERR Lua redis lib command arguments are too long"
		}
		room -= len(word)
		m.words = append(m.words, word)
	}
	return ""
}

// spell may move m.digits, and the earlier numbers are then still good where they were.
func (m *machine) spell(f float64) []byte {
	start := len(m.digits)
	if f == 0 {
		f = 0 // not -0
	}
	m.digits = number.AppendFloat(m.digits, f)
	end := len(m.digits)
	return m.digits[start:end:end]
}

func aclCheck(L *lua.State) int {
	m := machineOf(L)
	if problem := m.readCommand(); problem != "" {
		return refuse(L, problem)
	}
	permitted, err := m.job.Host.Permits(m.words)
	clear(m.words)
	if err != nil {
		return refuse(L, err.Error())
	}
	return L.Return(lua.Bool(permitted))
}
