package script

import (
	"fmt"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/cellserver/cellserver/internal/reply"
	"github.com/cellserver/cellserver/internal/script/lualib"
	"github.com/cellserver/cellserver/internal/script/tables"
)

const (
	maxReplyDepth = maxResults
	// maxReplySize ends a reply whose tables repeat each other over and over.
	maxReplySize = lualib.MaxStringSize + 1<<20
)

// An encoder writes a script's result as a reply.
type encoder struct {
	*machine
	out   *reply.Writer
	start int
}

func (e encoder) value(value lua.LValue, depth int) error {
	switch {
	case depth >= maxReplyDepth:
		return Error("ERR reached lua stack limit")
	case len(e.out.Buf)-e.start > maxReplySize, !e.out.HasRoom(0):
		return Error("ERR the script's reply is too large")
	}
	switch v := value.(type) {
	case lua.LString:
		e.out.BulkString(string(v))
	case lua.LNumber:
		e.out.Int(lualib.Truncate(float64(v)))
	case lua.LBool:
		e.boolean(bool(v))
	case *lua.LTable:
		if e.ctx.Err() != nil {
			return errKilled
		}
		if !e.scalar(v) {
			return e.aggregate(v, depth+1)
		}
	default:
		e.out.Null()
	}
	return nil
}

func (e encoder) boolean(b bool) {
	switch {
	case e.resp3:
		e.out.Bool(b)
	case b:
		e.out.Int(1)
	default:
		e.out.Null()
	}
}

// scalar writes a table that stands for a single value, if this is one.
func (e encoder) scalar(table *lua.LTable) bool {
	if text, ok := table.RawGetString("err").(lua.LString); ok {
		e.out.Error(strings.TrimRight(untilZero(text), "\r\n"))
	} else if text, ok := table.RawGetString("ok").(lua.LString); ok {
		e.out.Status(untilZero(text))
	} else if n, ok := table.RawGetString("double").(lua.LNumber); ok {
		e.out.Double(float64(n))
	} else if digits, ok := table.RawGetString("big_number").(lua.LString); ok {
		e.bigNumber(strings.NewReplacer("\r", " ", "\n", " ").Replace(string(digits)))
	} else {
		verbatim, ok := table.RawGetString("verbatim_string").(*lua.LTable)
		return ok && e.verbatim(verbatim)
	}
	return true
}

func (e encoder) bigNumber(digits string) {
	if e.out.RESP3 {
		e.out.Buf = fmt.Appendf(e.out.Buf, "(%s\r\n", digits)
	} else {
		e.out.BulkString(digits)
	}
}

func (e encoder) verbatim(table *lua.LTable) bool {
	format, hasFormat := table.RawGetString("format").(lua.LString)
	text, hasText := table.RawGetString("string").(lua.LString)
	if !hasFormat || !hasText {
		return false
	}
	e.out.Verbatim(string(text))
	if e.out.RESP3 && !e.out.Overflowed {
		label := e.out.Buf[len(e.out.Buf)-len("txt:\r\n")-len(text):]
		copy(label[:len("txt")], untilZero(format)+"   ")
	}
	return true
}

func (e encoder) aggregate(table *lua.LTable, depth int) error {
	if pairs, ok := table.RawGetString("map").(*lua.LTable); ok {
		return e.entries(pairs, e.out.Map, true, depth)
	}
	if members, ok := table.RawGetString("set").(*lua.LTable); ok {
		return e.entries(members, e.out.Set, false, depth)
	}
	count := 0
	for table.RawGetInt(count+1) != lua.LNil {
		count++
	}
	e.out.Array(count)
	for i := range count {
		if err := e.value(table.RawGetInt(i+1), depth); err != nil {
			return err
		}
	}
	return nil
}

func (e encoder) entries(table *lua.LTable, begin func(int), withValues bool, depth int) (err error) {
	count := 0
	table.ForEach(func(_, _ lua.LValue) { count++ })
	begin(count)
	for key, value := tables.Next(table, lua.LNil); key != lua.LNil && err == nil; key, value = tables.Next(table, key) {
		if err = e.value(key, depth); err == nil && withValues {
			err = e.value(value, depth)
		}
	}
	return err
}

// untilZero cuts a text where Redis, which reads it as a C string, does.
func untilZero(text lua.LString) string {
	before, _, _ := strings.Cut(string(text), "\x00")
	return before
}
