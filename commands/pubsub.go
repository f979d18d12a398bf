package commands

import (
	"slices"

	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/util/glob"
)

func pubSubCommands() []command {
	const subscribing, asking = pubSub | noScript | anyTime | whileSubscribed, pubSub | anyTime
	return []command{
		{Name: "subscribe", Arity: -2, Flags: subscribing | denyOOM, Topics: subscribedChannels, Run: subscribe,
			Syntax: "channel [channel ...]", Summary: "Listens to channels."},
		{Name: "unsubscribe", Arity: -1, Flags: subscribing, Run: unsubscribeFrom(engine.Channels),
			Syntax: "[channel [channel ...]]", Summary: "Stops listening to some channels, or to all."},
		{Name: "psubscribe", Arity: -2, Flags: subscribing | denyOOM, Topics: subscribedPatterns, Run: subscribe,
			Syntax: "pattern [pattern ...]", Summary: "Listens to the channels that match."},
		{Name: "punsubscribe", Arity: -1, Flags: subscribing, Run: unsubscribeFrom(engine.Patterns),
			Syntax: "[pattern [pattern ...]]", Summary: "Stops listening to some patterns, or to all."},
		{Name: "publish", Arity: 3, Flags: asking | fast | publishes, Topics: publishedChannel, Run: publish,
			Syntax: "channel message", Summary: "Sends a message, and counts its receivers."},
		{Name: "pubsub", Arity: -2, Summary: "Looks at subscriptions."},
		{Name: "pubsub|channels", Arity: -2, Flags: asking, Run: pubSubChannels,
			Syntax: "[pattern]", Summary: "Lists the channels that have subscribers."},
		{Name: "pubsub|numsub", Arity: -2, Flags: asking, Run: pubSubNumSub,
			Syntax: "[channel [channel ...]]", Summary: "Counts the subscribers of channels."},
		{Name: "pubsub|numpat", Arity: 2, Flags: asking, Run: pubSubNumPat,
			Summary: "Counts the patterns that have subscribers."},
		helpCommand("pubsub", 0),
	}
}

func subscribedChannels(args [][]byte) (engine.TopicKind, [][]byte) { return engine.Channels, args[1:] }
func subscribedPatterns(args [][]byte) (engine.TopicKind, [][]byte) { return engine.Patterns, args[1:] }
func publishedChannel(args [][]byte) (engine.TopicKind, [][]byte)   { return engine.Channels, args[1:2] }

func subscribe(c *call) error {
	kind, names := c.Cmd.Topics(c.Args)
	for _, name := range names {
		c.Session.Subscribe(kind, name)
		confirmSubscription(c, name)
	}
	return nil
}

func unsubscribeFrom(kind engine.TopicKind) func(*call) error {
	return func(c *call) error {
		names := c.Args[1:]
		if len(names) == 0 {
			for _, name := range c.Session.Topics(kind) {
				names = append(names, []byte(name))
			}
		}
		if len(names) == 0 {
			confirmSubscription(c, nil)
		}
		for _, name := range names {
			c.Unsubscribe(kind, name)
			confirmSubscription(c, name)
		}
		return nil
	}
}

func confirmSubscription(c *call, name []byte) {
	c.Out.Push(3)
	c.Out.BulkString(c.Cmd.Name)
	if name == nil {
		c.Out.Null()
	} else {
		c.Out.Bulk(name)
	}
	c.Out.Int(int64(c.Session.SubscriptionCount()))
}

func publish(c *call) error {
	channel, message := c.Args[1], c.Args[2]
	c.Tx.EmitMessage([]byte("PUBLISH"), channel, message)
	return c.ReplyInt(c.Engine.Hub().Publish(channel, message))
}

func pubSubChannels(c *call) error {
	if len(c.Args) > 3 {
		return errorf("ERR unknown subcommand or wrong number of arguments for '%s'. Try PUBSUB HELP.", c.Args[1])
	}
	names := c.Engine.Hub().Channels()
	if len(c.Args) == 3 {
		names = slices.DeleteFunc(names, func(name string) bool { return !glob.Match(c.Args[2], []byte(name)) })
	}
	return c.ReplyStrings(names)
}

func pubSubNumSub(c *call) error {
	channels := c.Args[2:]
	c.Out.Array(2 * len(channels))
	for i, count := range c.Engine.Hub().Subscribers(channels) {
		c.Out.Bulk(channels[i])
		c.Out.Int(int64(count))
	}
	return nil
}

func pubSubNumPat(c *call) error { return c.ReplyInt(int64(c.Engine.Hub().Count(engine.Patterns))) }
