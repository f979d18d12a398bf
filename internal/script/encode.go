package script

import (
	"fmt"
	"strings"

	"github.com/cellserver/cellserver/internal/reply"
	"github.com/cellserver/cellserver/internal/script/libc"
	"github.com/cellserver/cellserver/internal/script/lua"
	"github.com/cellserver/cellserver/internal/script/lualib"
)

const (
	maxReplyDepth = 8000
	// maxReplySize ends a reply whose tables repeat each other over and over.
	maxReplySize = lua.MaxStringSize + 1<<20
)

// An encoder writes a script's result as a reply.
type encoder struct {
	*machine
	out   *reply.Writer
	start int
}

func (e encoder) value(value lua.Value, depth int) error {
	switch {
	case depth >= maxReplyDepth:
		return Error("ERR reached lua stack limit")
	case int64(len(e.out.Buf)-e.start) > min(max(e.job.MaxMemory, reply.Free), maxReplySize), !e.out.HasRoom(0):
		return Error("ERR the script's reply is too large")
	}
	switch value.Type() {
	case lua.StringType:
		e.out.Bulk(value.Bytes())
	case lua.NumberType:
		e.out.Int(libc.Truncate(value.Float()))
	case lua.BooleanType:
		e.boolean(value.IsTrue())
	case lua.TableType:
		return e.table(value.Table(), depth+1)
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

func (e encoder) table(table *lua.Table, depth int) error {
	if e.interrupted() {
		return errKilled
	}
	if table.IsList() {
		return e.array(table, depth)
	}
	written := e.scalar(table)
	if written {
		return nil
	}
	if pairs := table.Get(mapField).Table(); pairs != nil {
		return e.entries(pairs, e.out.Map, true, depth)
	}
	if members := table.Get(setField).Table(); members != nil {
		return e.entries(members, e.out.Set, false, depth)
	}
	return e.array(table, depth)
}

// scalar writes a table that stands for a single value, if this is one.
func (e encoder) scalar(table *lua.Table) bool {
	if text := table.Get(lualib.ErrorField); text.IsString() {
		message := strings.TrimRight(libc.UntilZero(text.Text()), "\r\n")
		e.job.Host.RepliesError(message, isCounted(table))
		e.out.Error(message)
	} else if text := table.Get(okField); text.IsString() {
		e.out.Status(libc.UntilZero(text.Text()))
	} else if n := table.Get(doubleField); n.IsNumber() {
		e.out.Double(n.Float())
	} else if digits := table.Get(bigNumberField); digits.IsString() {
		e.bigNumber(strings.NewReplacer("\r", " ", "\n", " ").Replace(digits.Text()))
	} else {
		verbatim := table.Get(verbatimField).Table()
		return verbatim != nil && e.verbatim(verbatim)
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

func (e encoder) verbatim(table *lua.Table) bool {
	format, text := table.Get(formatField), table.Get(stringField)
	if !format.IsString() || !text.IsString() {
		return false
	}
	e.out.Verbatim(text.Text())
	if e.out.RESP3 && !e.out.Overflowed {
		label := e.out.Buf[len(e.out.Buf)-len("txt:\r\n")-len(text.Text()):]
		copy(label[:len("txt")], libc.UntilZero(format.Text())+"   ")
	}
	return true
}

func (e encoder) array(table *lua.Table, depth int) error {
	count := 0
	for !table.Item(count + 1).IsNil() {
		count++
	}
	e.out.Array(count)
	for i := range count {
		if err := e.value(table.Item(i+1), depth); err != nil {
			return err
		}
	}
	return nil
}

func (e encoder) entries(table *lua.Table, begin func(int), withValues bool, depth int) error {
	count := 0
	for range table.All() {
		count++
	}
	begin(count)
	for key, value := range table.All() {
		err := e.value(key, depth)
		if err == nil && withValues {
			err = e.value(value, depth)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
