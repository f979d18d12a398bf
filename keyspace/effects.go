package keyspace

import "github.com/cellserver/cellserver/resp"

// Effects are the changes of one transaction, as commands that repeat them
// exactly on any server, at any time and under any settings.
type Effects struct {
	// Commands are RESP arrays. They include SELECT where the database changes.
	Commands []byte
	// Count is the number of commands, not counting SELECT.
	Count int
	// FirstDB and LastDB are the databases of the first and the last command.
	FirstDB, LastDB int
}

// SetSink sends the effects of later transactions to sink, or nowhere if it is
// nil. It needs an exclusive transaction. sink runs under the shard locks, so it
// sees each key's changes in order; it must not block or keep the commands.
func (tx *Tx) SetSink(sink func(Effects)) {
	tx.Commit()
	if tx.ks.loading {
		tx.ks.pausedSink = sink
	} else {
		tx.ks.sink = sink
	}
}

const maxKeptEffectBuffer = 64 << 10

type effectBuffer struct {
	Effects
	resp.Writer
}

func (b *effectBuffer) start(db, words int) {
	if b.Count == 0 {
		b.FirstDB = db
	} else if db != b.LastDB {
		b.Array(2)
		b.BulkString("SELECT")
		b.BulkInt(int64(db))
	}
	b.LastDB = db
	b.Count++
	b.Array(words)
}

func (b *effectBuffer) take() Effects {
	effects := b.Effects
	effects.Commands = b.Buf
	b.Count, b.Buf = 0, b.Buf[:0]
	if cap(b.Buf) > maxKeptEffectBuffer {
		b.Buf = nil
	}
	return effects
}

// Emit records a command as the effect of a change just made.
func (tx *Tx) Emit(command ...[]byte) {
	if tx.ks.sink == nil {
		return
	}
	tx.effects.start(tx.DB, len(command))
	for _, word := range command {
		tx.effects.Bulk(word)
	}
}

// emitStart writes the first two of a command's words, if anyone listens.
func (tx *Tx) emitStart(words int, command string, name []byte) bool {
	if tx.ks.sink == nil {
		return false
	}
	tx.effects.start(tx.DB, words)
	tx.effects.BulkString(command)
	tx.effects.Bulk(name)
	return true
}

func (tx *Tx) emitKey(command string, name []byte) { tx.emitStart(2, command, name) }

func (tx *Tx) emitExpiry(key Key, expiry int64) {
	if tx.emitStart(3, "PEXPIREAT", key.name) {
		tx.effects.BulkInt(expiry)
	}
}

func (tx *Tx) emitSet(key Key, text []byte, expiry int64) {
	if expiry == NoExpiry {
		if tx.emitStart(3, "SET", key.name) {
			tx.effects.Bulk(text)
		}
	} else if tx.emitStart(5, "SET", key.name) {
		tx.effects.Bulk(text)
		tx.effects.BulkString("PXAT")
		tx.effects.BulkInt(expiry)
	}
}
