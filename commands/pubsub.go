package commands

import (
	"maps"
	"slices"
	"sync"

	"github.com/cellserver/cellserver/internal/util/glob"
)

func pubSubCommands() []command {
	const subscribing, asking = pubSub | noScript | anyTime | whileSubscribed, pubSub | anyTime
	return []command{
		{name: "subscribe", arity: -2, flags: subscribing | denyOOM, run: channels.subscribe,
			syntax: "channel [channel ...]", summary: "Listens to channels."},
		{name: "unsubscribe", arity: -1, flags: subscribing, run: channels.unsubscribe,
			syntax: "[channel [channel ...]]", summary: "Stops listening to some channels, or to all."},
		{name: "psubscribe", arity: -2, flags: subscribing | denyOOM, run: patterns.subscribe,
			syntax: "pattern [pattern ...]", summary: "Listens to the channels that match."},
		{name: "punsubscribe", arity: -1, flags: subscribing, run: patterns.unsubscribe,
			syntax: "[pattern [pattern ...]]", summary: "Stops listening to some patterns, or to all."},
		{name: "publish", arity: 3, flags: asking | fast, run: publish,
			syntax: "channel message", summary: "Sends a message, and counts its receivers."},
		{name: "pubsub", arity: -2, summary: "Looks at subscriptions."},
		{name: "pubsub|channels", arity: -2, flags: asking, run: pubSubChannels,
			syntax: "[pattern]", summary: "Lists the channels that have subscribers."},
		{name: "pubsub|numsub", arity: -2, flags: asking, run: pubSubNumSub,
			syntax: "[channel [channel ...]]", summary: "Counts the subscribers of channels."},
		{name: "pubsub|numpat", arity: 2, flags: asking, run: pubSubNumPat,
			summary: "Counts the patterns that have subscribers."},
		helpCommand("pubsub", 0),
	}
}

// A topicKind is one of the two things that a client can subscribe to.
type topicKind int

const (
	channels topicKind = iota
	patterns
)

// A sessionsByName maps topics, or tracked prefixes, to the sessions that want them.
type sessionsByName map[string]map[*Session]struct{}

func (m *sessionsByName) add(name string, s *Session) {
	if *m == nil {
		*m = sessionsByName{}
	}
	if (*m)[name] == nil {
		(*m)[name] = map[*Session]struct{}{}
	}
	(*m)[name][s] = struct{}{}
}

func (m *sessionsByName) remove(name string, s *Session) {
	delete((*m)[name], s)
	if len((*m)[name]) == 0 {
		delete(*m, name)
	}
}

// The hub holds every subscription. Its one lock puts all messages in one order.
type hub struct {
	sync.Mutex
	topics [2]sessionsByName
}

func (h *hub) counts() (channelCount, patternCount int) {
	h.Lock()
	defer h.Unlock()
	return len(h.topics[channels]), len(h.topics[patterns])
}

func (s *Session) subscriptionCount() int { return len(s.topics[channels]) + len(s.topics[patterns]) }

// inSubscribedMode is true of a client that can tell messages from replies only
// by sending almost no commands.
func (c *call) inSubscribedMode() bool {
	return c.session.mail.inUse.Load() && !c.out.RESP3 && c.session.subscriptionCount() > 0
}

func (s *Session) setSubscribed(kind topicKind, name string, subscribed bool) {
	h := &s.engine.hub
	h.Lock()
	defer h.Unlock()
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
	s.mail.update(func(m *mailbox) { m.subscribed = s.subscriptionCount() > 0 })
}

func (s *Session) unsubscribeAll() {
	for kind, names := range s.topics {
		for name := range names {
			s.setSubscribed(topicKind(kind), name, false)
		}
	}
}

func (kind topicKind) subscribe(c *call) error {
	c.session.holdPushes()
	for _, name := range c.args[1:] {
		c.session.setSubscribed(kind, string(name), true)
		c.confirmSubscription(name)
	}
	if c.session.denies(&c.request) == channelDenied {
		c.session.closing = true // the channel was taken away just as it subscribed
	}
	return nil
}

func (kind topicKind) unsubscribe(c *call) error {
	names := c.args[1:]
	if len(names) == 0 {
		for _, name := range slices.Sorted(maps.Keys(c.session.topics[kind])) {
			names = append(names, []byte(name))
		}
	}
	if len(names) == 0 {
		c.confirmSubscription(nil)
	}
	for _, name := range names {
		c.session.setSubscribed(kind, string(name), false)
		if !c.inExec {
			c.writePushes() // no message may follow the confirmation
		}
		c.confirmSubscription(name)
	}
	return nil
}

func (c *call) confirmSubscription(name []byte) {
	c.out.Push(3)
	c.out.BulkString(c.cmd.name)
	if name == nil {
		c.out.Null()
	} else {
		c.out.Bulk(name)
	}
	c.out.Int(int64(c.session.subscriptionCount()))
}

func publish(c *call) error {
	channel, message := c.args[1], c.args[2]
	var receivers int64
	deliver := func(sessions map[*Session]struct{}, head ...string) {
		for s := range sessions {
			receivers++
			s.push(func(m *mailbox) {
				m.held.Push(len(head) + 2)
				for _, word := range head {
					m.held.BulkString(word)
				}
				m.held.Bulk(channel)
				m.held.Bulk(message)
			})
		}
	}
	c.tx.EmitMessage([]byte("PUBLISH"), channel, message)
	h := &c.engine.hub
	h.Lock()
	defer h.Unlock()
	deliver(h.topics[channels][string(channel)], "message")
	for pattern, sessions := range h.topics[patterns] {
		if glob.Match([]byte(pattern), channel) {
			deliver(sessions, "pmessage", pattern)
		}
	}
	return c.replyInt(receivers)
}

func pubSubChannels(c *call) error {
	if len(c.args) > 3 {
		return errorf("ERR unknown subcommand or wrong number of arguments for '%s'. Try PUBSUB HELP.", c.args[1])
	}
	h := &c.engine.hub
	h.Lock()
	defer h.Unlock()
	var names []string
	for name := range h.topics[channels] {
		if len(c.args) == 2 || glob.Match(c.args[2], []byte(name)) {
			names = append(names, name)
		}
	}
	return c.replyStrings(names)
}

func pubSubNumSub(c *call) error {
	h := &c.engine.hub
	h.Lock()
	defer h.Unlock()
	c.out.Array(2 * len(c.args[2:]))
	for _, name := range c.args[2:] {
		c.out.Bulk(name)
		c.out.Int(int64(len(h.topics[channels][string(name)])))
	}
	return nil
}

func pubSubNumPat(c *call) error {
	_, count := c.engine.hub.counts()
	return c.replyInt(int64(count))
}
