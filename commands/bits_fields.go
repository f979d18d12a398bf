package commands

import (
	"bytes"

	"github.com/cellserver/cellserver/internal/acl"
	"github.com/cellserver/cellserver/internal/event"
	"github.com/cellserver/cellserver/internal/util/bitmap"
	"github.com/cellserver/cellserver/internal/util/number"
)

type fieldAction uint8

const (
	getField fieldAction = iota
	setField
	addToField
)

// A fieldStep is one GET, SET or INCRBY of BITFIELD.
type fieldStep struct {
	action   fieldAction
	field    bitmap.Field
	operand  int64
	overflow bitmap.Overflow
}

// parseFieldSteps also returns the length of string that the writes need, or 0 if there are none.
func parseFieldSteps(args [][]byte) (steps []fieldStep, length int, err error) {
	overflow := bitmap.Wrap
	for len(args) > 0 {
		step, used := fieldStep{overflow: overflow}, 4
		switch word := args[0]; {
		case is(word, "overflow") && len(args) >= 2:
			if overflow, err = parseOverflow(args[1]); err != nil {
				return nil, 0, err
			}
			args = args[2:]
			continue
		case is(word, "get") && len(args) >= 3:
			step.action, used = getField, 3
		case is(word, "set") && len(args) >= 4:
			step.action = setField
		case is(word, "incrby") && len(args) >= 4:
			step.action = addToField
		default:
			return nil, 0, errSyntax
		}
		if step.field, err = parseField(args[1], args[2]); err == nil && step.action != getField {
			step.operand, err = parseInt(args[3])
			length = max(length, step.field.End())
		}
		if err != nil {
			return nil, 0, err
		}
		steps, args = append(steps, step), args[used:]
	}
	return steps, length, nil
}

func parseOverflow(word []byte) (bitmap.Overflow, error) {
	switch {
	case is(word, "wrap"):
		return bitmap.Wrap, nil
	case is(word, "sat"):
		return bitmap.Saturate, nil
	case is(word, "fail"):
		return bitmap.Fail, nil
	}
	return 0, replyError("ERR Invalid OVERFLOW type specified")
}

// parseField reads an encoding such as i16 or u8, and an offset in bits or, after "#", in fields.
func parseField(encoding, offset []byte) (f bitmap.Field, err error) {
	f.Signed = bytes.HasPrefix(encoding, []byte("i"))
	width, ok := number.ParseInt(encoding[min(len(encoding), 1):])
	if !ok || width < 1 || width > 64 || !f.Signed && (encoding[0] != 'u' || width == 64) {
		return f, replyError("ERR Invalid bitfield type. Use something like i16 u8. Note that u64 is not supported but i64 is.")
	}
	f.Width = uint8(width)
	if index, inFields := bytes.CutPrefix(offset, []byte("#")); inFields {
		f.Offset, err = parseBitOffset(index, width)
	} else {
		f.Offset, err = parseBitOffset(offset, 1)
	}
	return f, err
}

// apply returns the field's next value and the step's reply, or false if it overflows and must fail.
func (step fieldStep) apply(old int64) (next, reply int64, ok bool) {
	switch step.action {
	case setField:
		next, ok = step.field.Fit(step.operand, step.overflow)
		return next, old, ok
	case addToField:
		next, ok = step.field.Add(old, step.operand, step.overflow)
		return next, next, ok
	}
	return old, old, true
}

func writtenParts(steps []fieldStep) (parts [][2]int) {
	for _, step := range steps {
		if step.action != getField {
			parts = append(parts, [2]int{int(step.field.Offset / 8), step.field.End()})
		}
	}
	return parts
}

func bitFieldAccess(args [][]byte) acl.Access {
	if hasWord(args[2:], "set") || hasWord(args[2:], "incrby") {
		return acl.Read | acl.Write
	}
	return acl.Read
}

func bitField(c *call) error {
	steps, length, err := parseFieldSteps(c.Args[2:])
	switch {
	case err != nil:
		return err
	case length > 0 && c.Cmd.Flags&readOnly != 0:
		return replyError("ERR BITFIELD_RO only supports the GET subcommand")
	case length > maxStringLength:
		return errStringTooLong
	}
	key := c.Key(1)
	if length == 0 && c.Cmd.Flags&write != 0 {
		c.AnnounceIfMissing(key)
	}
	v, err := getGrowing(c, func(int) int { return length })
	if err != nil {
		return err
	}
	// The string grows even for a write that then fails.
	text, changed := v.Text, length > len(v.Text)
	if changed {
		text = c.Tx.EditParts(key, length, writtenParts(steps)...)
	}
	c.Out.Array(len(steps))
	for _, step := range steps {
		old := step.field.Get(text)
		next, reply, ok := step.apply(old)
		if !ok {
			c.Out.Null()
			continue
		}
		c.Out.Int(reply)
		if next != old {
			if !changed {
				text, changed = c.Tx.EditParts(key, length, writtenParts(steps)...), true
			}
			step.field.Put(text, next)
		}
	}
	if changed {
		c.EmitRequest()
		c.Tx.Notify(event.String, "setbit", key)
	}
	return nil
}
