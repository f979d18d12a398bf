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
	// Messages are commands that change nothing, and are only for replicas.
	Messages []byte
}

// SetSink sends the effects of later transactions to sink, or nowhere if it is
// nil. It needs an exclusive transaction. sink runs under the shard locks, so it
// sees each key's changes in order; it must not block or keep the commands.
func (tx *Tx) SetSink(sink func(Effects)) {
	tx.Commit()
	tx.ks.log = sink
	tx.ks.noteListeners()
}

// SetRole gives the effects a second sink, like [Tx.SetSink], and says whether
// the keyspace follows a primary. If so, an expired key is hidden but stays, and
// none is evicted. It needs an exclusive transaction.
func (tx *Tx) SetRole(following bool, replicas func(Effects)) {
	tx.Commit()
	tx.ks.following, tx.ks.replicas = following, replicas
	tx.ks.noteListeners()
}

// SetTap gives the effects a third sink, like [Tx.SetSink], for slots that are being copied to another node.
func (tx *Tx) SetTap(tap func(Effects)) {
	tx.Commit()
	tx.ks.tap = tap
	tx.ks.noteListeners()
}

func (ks *Keyspace) noteListeners() {
	ks.emitting = !ks.loading && (ks.log != nil || ks.replicas != nil || ks.tap != nil)
}

func (tx *Tx) handOverEffects() {
	effects := tx.effects.take()
	if effects.Count > 0 && tx.ks.log != nil {
		tx.ks.log(effects)
		tx.logged++
	}
	if tx.ks.replicas != nil {
		tx.ks.replicas(effects)
	}
	if tx.ks.tap != nil {
		tx.ks.tap(effects)
	}
}

const maxKeptEffectBuffer = 64 << 10

type effectBuffer struct {
	Effects
	resp.Writer
}

// start begins a command, to be followed by its array.
func (b *effectBuffer) start(db int) {
	if b.Count == 0 {
		b.FirstDB = db
	} else if db != b.LastDB {
		b.Array(2)
		b.BulkString("SELECT")
		b.BulkInt(int64(db))
	}
	b.LastDB = db
	b.Count++
}

func (b *effectBuffer) take() Effects {
	effects := b.Effects
	effects.Commands = b.Buf
	b.Count, b.Buf, b.Messages = 0, b.Buf[:0], nil
	b.trim()
	return effects
}

// trim lets go of a large buffer that is empty.
func (b *effectBuffer) trim() {
	if len(b.Buf) == 0 && cap(b.Buf) > maxKeptEffectBuffer {
		b.Buf = nil
	}
}

// Emitting is false while nothing takes effects, so that one need not be spelt out.
func (tx *Tx) Emitting() bool { return tx.ks.emitting }

// Emit records a command as the effect of a change just made.
func (tx *Tx) Emit(command ...[]byte) {
	if !tx.ks.emitting {
		return
	}
	tx.settle(command)
	tx.effects.start(tx.DB)
	writeCommand(&tx.effects.Writer, command)
}

// EmitMessage sends replicas a command that changes no key, after the transaction's changes.
func (tx *Tx) EmitMessage(command ...[]byte) {
	if tx.ks.replicas == nil {
		return
	}
	w := resp.Writer{Buf: tx.effects.Messages}
	writeCommand(&w, command)
	tx.effects.Messages = w.Buf
}

func writeCommand(w *resp.Writer, command [][]byte) {
	w.Array(len(command))
	for _, word := range command {
		w.Bulk(word)
	}
}

// emitKey is Emit for a command with a key and maybe numbers.
func (tx *Tx) emitKey(command string, name []byte, numbers ...int64) {
	if !tx.ks.emitting {
		return
	}
	tx.effects.start(tx.DB)
	tx.effects.Array(2 + len(numbers))
	tx.effects.BulkString(command)
	tx.effects.Bulk(name)
	for _, n := range numbers {
		tx.effects.BulkInt(n)
	}
}

// SET is the effect of nearly every decision, so its fixed words are spelt out.
func (b *effectBuffer) startSet(db int, name []byte, expiry int64) {
	b.start(db)
	if expiry == NoExpiry {
		b.Buf = append(b.Buf, "*3\r\n$3\r\nSET\r\n"...)
	} else {
		b.Buf = append(b.Buf, "*5\r\n$3\r\nSET\r\n"...)
	}
	b.Bulk(name)
}

func (b *effectBuffer) endSet(expiry int64) {
	if expiry != NoExpiry {
		b.Buf = append(b.Buf, "$4\r\nPXAT\r\n"...)
		b.BulkInt(expiry)
	}
}

func (b *effectBuffer) setString(db int, name, text []byte, expiry int64) {
	b.startSet(db, name, expiry)
	b.Bulk(text)
	b.endSet(expiry)
}

func (b *effectBuffer) setNumber(db int, name []byte, n, expiry int64) {
	b.startSet(db, name, expiry)
	b.BulkInt(n)
	b.endSet(expiry)
}
