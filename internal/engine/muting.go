package engine

// A ReplyMode says which of a client's requests are answered.
type ReplyMode uint8

// In every mode but ReplyToAll, the request that sets it is not answered either.
const (
	ReplyToAll ReplyMode = iota
	ReplyToNone
	SkipNextReply
	skippingReply
)

// SetReplyMode takes effect with the request that is running.
func (s *Session) SetReplyMode(mode ReplyMode) {
	if mode == SkipNextReply && s.replyMode == ReplyToNone {
		return
	}
	s.replyMode = mode
	s.holdPushes() // only a client whose mailbox is in use has its replies looked at
}

// mute takes back a reply that the client does not want.
func (b *batch) mute(start int) {
	s := b.Session
	if s.replyMode == ReplyToAll || s.waiting.Load() != nil {
		return
	}
	switch s.replyMode {
	case SkipNextReply:
		s.replyMode = skippingReply
	case skippingReply:
		s.replyMode = ReplyToAll
	}
	const subscribes = PubSub | WhileSubscribed // what these send are pushes, not replies
	if b.Cmd != nil && b.Cmd.Flags&subscribes == subscribes && len(b.Out.Buf) > start && b.Out.Buf[start] != '-' {
		return
	}
	b.Out.Buf, b.Out.Overflowed, s.wrote = b.Out.Buf[:start], false, false
}

// finishMuted does what sending the replies would have. Waiting for the log keeps such a client from outrunning the disk.
func (b *batch) finishMuted() {
	_ = b.Engine.commitLog() // nobody is to be told
	b.ShowProfile()
}
