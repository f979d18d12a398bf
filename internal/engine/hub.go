package engine

import (
	"maps"
	"slices"
	"sync/atomic"

	"github.com/cellserver/cellserver/internal/acl"
	"github.com/cellserver/cellserver/internal/util/glob"
	"github.com/cellserver/cellserver/internal/util/lockorder"
	"github.com/cellserver/cellserver/internal/util/yield"
	"github.com/cellserver/cellserver/resp"
)

// A TopicKind is one of the things that a client can subscribe to.
type TopicKind int

// The kinds of topic.
const (
	Channels TopicKind = iota
	Patterns
	// ShardChannels have names of their own, which no pattern matches.
	ShardChannels

	topicKinds
)

// The Hub holds every subscription.
type Hub struct {
	// lock guards topics, here and in every session, and undelivered, and puts all messages in one order.
	lock   lockorder.Mutex[lockorder.Listeners]
	topics [topicKinds]sessionsByName
	// undelivered are the clients whose messages wait for deliver.
	undelivered    []*Session
	anyUndelivered atomic.Bool
}

// Hub returns the subscriptions.
func (e *Engine) Hub() *Hub { return &e.hub }

// Count returns how many topics of a kind have subscribers.
func (h *Hub) Count(kind TopicKind) int {
	h.lock.Lock()
	defer h.lock.Unlock()
	return len(h.topics[kind])
}

// Topics names those of a kind that have subscribers.
func (h *Hub) Topics(kind TopicKind) []string {
	h.lock.Lock()
	defer h.lock.Unlock()
	return slices.Collect(maps.Keys(h.topics[kind]))
}

// Subscribers counts those of each channel, at one moment.
func (h *Hub) Subscribers(kind TopicKind, channels [][]byte) []int {
	h.lock.Lock()
	defer h.lock.Unlock()
	counts := make([]int, len(channels))
	for i, name := range channels {
		counts[i] = len(h.topics[kind][string(name)].sessions)
	}
	return counts
}

// Publish sends a message to this server's subscribers, and counts them. It goes out
// when the publisher's replies do, so that a run of messages takes one write for each subscriber.
func (h *Hub) Publish(channel, message []byte) (receivers int64) {
	h.lock.Lock()
	defer h.lock.Unlock()
	receivers = h.post(h.topics[Channels][string(channel)].sessions, []byte("message"), channel, message)
	for pattern, audience := range h.topics[Patterns] {
		if glob.Match([]byte(pattern), channel) {
			receivers += h.post(audience.sessions, []byte("pmessage"), []byte(pattern), channel, message)
		}
	}
	return receivers
}

// PublishToShard is Publish for a shard channel.
func (h *Hub) PublishToShard(channel, message []byte) (receivers int64) {
	h.lock.Lock()
	defer h.lock.Unlock()
	return h.post(h.topics[ShardChannels][string(channel)].sessions, []byte("smessage"), channel, message)
}

func (h *Hub) post(sessions []*Session, words ...[]byte) (receivers int64) {
	if len(sessions) == 0 {
		return 0
	}
	if h.undelivered == nil {
		h.undelivered = make([]*Session, 0, len(sessions))
	}
	var body resp.Writer
	for _, word := range words {
		body.Bulk(word)
	}
	for _, s := range sessions {
		isFirst := s.post(len(words), body.Buf)
		if isFirst {
			h.undelivered = append(h.undelivered, s)
		}
	}
	h.anyUndelivered.Store(true)
	return int64(len(sessions))
}

// deliveriesPerTurn are written before other requests get a turn.
const deliveriesPerTurn = 128

// Deliver must follow Publish, with no lock held, before its goroutine next waits.
func (h *Hub) Deliver() {
	if !h.anyUndelivered.Load() {
		return
	}
	h.lock.Lock()
	sessions := h.undelivered
	h.undelivered = nil
	h.anyUndelivered.Store(false)
	h.lock.Unlock()
	for i, s := range sessions {
		if (i+1)%deliveriesPerTurn == 0 {
			yield.ToNetwork()
		}
		s.deliver()
	}
}

// Topics names the client's subscriptions of a kind, in order.
func (s *Session) Topics(kind TopicKind) []string { return slices.Sorted(maps.Keys(s.topics[kind])) }

// SubscriptionCount is what confirms a change to topics of a kind: channels and patterns count together.
func (s *Session) SubscriptionCount(kind TopicKind) int {
	if kind == ShardChannels {
		return len(s.topics[ShardChannels])
	}
	return len(s.topics[Channels]) + len(s.topics[Patterns])
}

func (s *Session) subscribes() bool {
	return s.SubscriptionCount(Channels)+s.SubscriptionCount(ShardChannels) > 0
}

// InSubscribedMode is true of a client that can tell messages from replies only
// by sending almost no commands.
func (c *Call) InSubscribedMode() bool {
	return c.Session.mail.inUse.Load() && !c.Out.RESP3 && c.Session.subscribes()
}

// Subscribe adds a topic. Its messages come after the reply being written.
func (s *Session) Subscribe(kind TopicKind, name []byte) {
	s.holdPushes()
	s.setSubscribed(kind, string(name), true)
	if s.restricted.Load() && !s.user.Load().MayUseChannel(name, kind == Patterns) {
		s.closing = true // the channel was taken away just as it subscribed
	}
}

// Unsubscribe drops a topic. Outside a transaction, its last messages come before the reply that follows.
func (c *Call) Unsubscribe(kind TopicKind, name []byte) {
	c.Session.setSubscribed(kind, string(name), false)
	if !c.Nested() {
		c.writePushes()
	}
}

// ConfirmSubscription tells the client what has become of a topic, which may be nil.
func (c *Call) ConfirmSubscription(what string, kind TopicKind, name []byte) {
	c.Out.Push(3)
	c.Out.BulkString(what)
	if name == nil {
		c.Out.Null()
	} else {
		c.Out.Bulk(name)
	}
	c.Out.Int(int64(c.Session.SubscriptionCount(kind)))
}

func (s *Session) setSubscribed(kind TopicKind, name string, subscribed bool) {
	h := &s.engine.hub
	h.lock.Lock()
	defer h.lock.Unlock()
	if subscribed {
		if s.topics[kind] == nil {
			s.topics[kind] = map[string]struct{}{}
		}
		s.topics[kind][name] = struct{}{}
		h.topics[kind].add(name, s)
	} else {
		delete(s.topics[kind], name)
		h.topics[kind].remove(name, s)
	}
	s.mail.update(func(m *mailbox) { m.subscribed = s.subscribes() })
}

func (s *Session) unsubscribeAll() {
	for kind, names := range s.topics {
		for name := range names {
			s.setSubscribed(TopicKind(kind), name, false)
		}
	}
}

func (s *Session) mayKeepListening(u *acl.User) bool {
	s.engine.hub.lock.Lock()
	defer s.engine.hub.lock.Unlock()
	for kind, names := range s.topics {
		for name := range names {
			if !u.MayUseChannel([]byte(name), TopicKind(kind) == Patterns) {
				return false
			}
		}
	}
	return true
}
