package script

import (
	"bytes"

	lua "github.com/yuin/gopher-lua"

	"github.com/cellserver/cellserver/internal/script/lualib"
	"github.com/cellserver/cellserver/internal/script/tables"
	"github.com/cellserver/cellserver/internal/util/number"
)

// decodeReply converts the first of the server's own replies, which it trusts
// to be well formed.
func decodeReply(reply []byte) (value lua.LValue, rest []byte) {
	end := bytes.IndexByte(reply, '\r')
	kind, line, rest := reply[0], reply[1:end], reply[end+2:]
	switch kind {
	case '+':
		return field("ok", lua.LString(line)), rest
	case '-':
		table := errorTable(string(line))
		table.RawSetString("ignore_error_stats_update", lua.LTrue)
		return table, rest
	case '_':
		return lua.LNil, rest
	case '#':
		return lua.LBool(line[0] == 't'), rest
	case ',':
		f, _ := lualib.ParseNumber(string(line))
		return field("double", lua.LNumber(f)), rest
	}
	n, _ := number.ParseInt(line)
	switch {
	case kind == ':':
		return lua.LNumber(n), rest
	case n < 0:
		return lua.LFalse, rest
	case kind == '$':
		return lua.LString(rest[:n]), rest[n+2:]
	case kind == '=':
		verbatim := field("string", lua.LString(rest[len("txt:"):n]))
		verbatim.RawSetString("format", lua.LString(rest[:len("txt")]))
		return field("verbatim_string", verbatim), rest[n+2:]
	case kind == '*':
		return decodeArray(int(n), rest)
	}
	table := newTable(0, int(n))
	for range n {
		var key lua.LValue
		key, rest = decodeReply(rest)
		value = lua.LTrue
		if kind == '%' {
			value, rest = decodeReply(rest)
		}
		tables.Set(table, key, value)
	}
	if kind == '%' {
		return field("map", table), rest
	}
	return field("set", table), rest
}

func decodeArray(count int, rest []byte) (lua.LValue, []byte) {
	table := newTable(count, 0)
	for i := range count {
		var item lua.LValue
		item, rest = decodeReply(rest)
		table.RawSetInt(i+1, item)
	}
	return table, rest
}
