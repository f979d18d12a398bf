package commands

import "github.com/cellserver/cellserver/resp"

// diskRefusal is the MISCONF error that writes get while the disk is failing, or nil.
func (e *Engine) diskRefusal() error {
	logFault, saveFault := e.store.Faults()
	if logFault == nil && saveFault == nil {
		return nil
	}
	switch settings := e.host.Settings.Load(); {
	case !settings.StopWritesOnFail:
	case logFault != nil:
		return errLogFailing(logFault)
	case len(settings.SaveRules) > 0:
		return replyError("MISCONF Redis is configured to save RDB snapshots, but it's currently unable to persist to disk. " +
			"Commands that may modify the data set are disabled, because this instance is configured to report errors " +
			"during writes if RDB snapshotting fails (stop-writes-on-bgsave-error option). " +
			"Please check the Redis logs for details about the RDB error.")
	}
	return nil
}

func errLogFailing(cause error) error {
	return errorf("MISCONF Errors writing to the AOF file: %v", cause)
}

// A span is where a reply lies in the batch's output.
type span struct{ start, end int }

// commitLog holds the replies back until the log has all that they can reveal.
// If it cannot, the replies to this batch's own writes become errors.
func (b *batch) commitLog() {
	writes := b.writes
	b.writes = b.writes[:0]
	err := b.engine.store.Commit()
	if err == nil || len(writes) == 0 || !b.settings().StopWritesOnFail {
		return
	}
	replies, from := b.out.Buf, 0
	b.out = resp.Writer{RESP3: b.out.RESP3}
	for _, reply := range writes {
		b.out.Buf = append(b.out.Buf, replies[from:reply.start]...)
		b.fail(errLogFailing(err))
		from = reply.end
	}
	b.out.Buf = append(b.out.Buf, replies[from:]...)
}
