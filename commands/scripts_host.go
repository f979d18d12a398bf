package commands

import (
	"context"
	"log/slog"

	"github.com/cellserver/cellserver/resp"
)

// A scriptHost runs the commands of the script in progress, inside the
// transaction of its EVAL.
type scriptHost struct {
	inner    call
	readOnly bool
	wrote    bool
}

func (c *call) inScript() bool { return c == &c.engine.scripts.host.inner }

func (h *scriptHost) begin(outer *call, readOnly bool) {
	h.inner.tx, h.inner.session, h.inner.engine = outer.tx, outer.session, outer.engine
	h.inner.meter, h.inner.decider = outer.meter, outer.decider
	h.readOnly, h.wrote = readOnly, false
}

// end undoes the script's SELECT.
func (h *scriptHost) end(db int) {
	h.inner.tx.DB = db
	replies := h.inner.out.Buf
	if cap(replies) > maxKeptReplyBuffer {
		replies = nil
	}
	h.inner = call{out: resp.Writer{Buf: replies}, limits: h.inner.limits}
}

func (h *scriptHost) Call(args [][]byte, resp3 bool) []byte {
	c := &h.inner
	c.request = request{cmd: c.engine.table.find(args), args: args}
	c.out.Buf, c.out.RESP3 = c.out.Buf[:0], resp3
	if err := h.admit(); err != nil {
		c.countRejection()
		c.fail(err)
	} else {
		c.execute()
	}
	return c.out.Buf
}

// admit decides whether the script may run its command.
func (h *scriptHost) admit() error {
	c := &h.inner
	switch {
	case c.cmd == nil:
		return replyError("ERR Unknown Redis command called from script")
	case !c.cmd.accepts(len(c.args)):
		return replyError("ERR Wrong number of args calling Redis command from script")
	case c.cmd.flags&noScript != 0:
		return replyError("ERR This Redis command is not allowed from script")
	case c.session.denies(&c.request) != notDenied:
		return c.errDenied("ERR ACL failure in script:")
	case h.readOnly && (c.cmd.flags&write != 0 || c.cmd.name == "publish"):
		return replyError("ERR Write commands are not allowed from read-only scripts.")
	case c.cmd.flags&stale == 0 && c.engine.isStale() && c.meter != nil:
		return replyError("ERR Can not execute the command on a stale replica")
	case c.full && c.cmd.flags&denyOOM != 0 && !h.wrote:
		return errOOM
	case !h.wrote && c.requestFlags()&write != 0: // once it has begun, it must finish
		err := c.engine.diskRefusal()
		if err == nil && c.meter != nil { // and not from the log
			err = c.roleRefusal()
		}
		if err == nil {
			err = c.engine.scripts.runner.BeginWrite()
		}
		h.wrote = err == nil
		return err
	}
	return nil
}

func (h *scriptHost) Permits(args [][]byte) (bool, error) {
	cmd := h.inner.engine.table.find(args)
	switch {
	case cmd == nil:
		return false, replyError("ERR Invalid command passed to redis.acl_check_cmd()")
	case !cmd.accepts(len(args)):
		return false, replyError("ERR Wrong number of args for redis.acl_check_cmd()")
	}
	return h.inner.session.denies(&request{cmd: cmd, args: args}) == notDenied, nil
}

func (h *scriptHost) Log(level slog.Level, message string) {
	h.inner.engine.host.Log.Log(context.Background(), level, "a script says", "message", message)
}
