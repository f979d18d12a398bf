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
	if b.onlyPushed(start) {
		return
	}
	b.muted = true
	b.Out.Buf, b.Out.Overflowed, s.wrote = b.Out.Buf[:start], false, false
}

// onlyPushed is true of a change of subscriptions that has run, since what that sends is no reply.
func (b *batch) onlyPushed(start int) bool {
	const subscribes = PubSub | WhileSubscribed
	if b.Cmd == nil || b.Cmd.Flags&subscribes != subscribes || b.Session.multi != nil {
		return false
	}
	return len(b.Out.Buf) > start && b.Out.Buf[start] != '-'
}

// finishMuted does what sending the replies would have. Waiting for the log keeps such a client from outrunning the disk.
func (b *batch) finishMuted() {
	_ = b.Engine.commitLog() // nobody is to be told
	b.ShowProfile()
}
