package commands

import (
	"slices"

	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/util/glob"
)

func pubSubCommands() []command {
	const subscribing, asking = pubSub | noScript | anyTime | whileSubscribed, pubSub | anyTime
	shardNames := []keySpec{keysFrom(1, 1, "not_key")}
	return []command{
		{Name: "subscribe", Arity: -2, Flags: subscribing | denyOOM, Topics: allNaming(engine.Channels), Run: subscribe,
			Syntax: "channel [channel ...]", Summary: "Listens to channels."},
		{Name: "unsubscribe", Arity: -1, Flags: subscribing, Run: unsubscribeFrom(engine.Channels),
			Syntax: "[channel [channel ...]]", Summary: "Stops listening to some channels, or to all."},
		{Name: "psubscribe", Arity: -2, Flags: subscribing | denyOOM, Topics: allNaming(engine.Patterns), Run: subscribe,
			Syntax: "pattern [pattern ...]", Summary: "Listens to the channels that match."},
		{Name: "punsubscribe", Arity: -1, Flags: subscribing, Run: unsubscribeFrom(engine.Patterns),
			Syntax: "[pattern [pattern ...]]", Summary: "Stops listening to some patterns, or to all."},
		{Name: "publish", Arity: 3, Flags: asking | fast | publishes, Topics: firstNaming(engine.Channels), Run: publish,
			Syntax: "channel message", Summary: "Sends a message, and counts its receivers."},
		{Name: "ssubscribe", Arity: -2, Flags: subscribing | denyOOM, ShardNames: shardNames, Topics: allNaming(engine.ShardChannels), Run: subscribe,
			Syntax: "shardchannel [shardchannel ...]", Summary: "Listens to shard channels, which are apart from the others."},
		{Name: "sunsubscribe", Arity: -1, Flags: subscribing, ShardNames: shardNames, Run: unsubscribeFrom(engine.ShardChannels),
			Syntax: "[shardchannel [shardchannel ...]]", Summary: "Stops listening to some shard channels, or to all."},
		{Name: "spublish", Arity: 3, Flags: asking | fast | publishes, ShardNames: firstKey("not_key"), Topics: firstNaming(engine.ShardChannels),
			Run: publishToShard, Syntax: "shardchannel message", Summary: "Sends a message to a shard channel, and counts its receivers."},
		{Name: "pubsub", Arity: -2, Summary: "Looks at subscriptions."},
		{Name: "pubsub|channels", Arity: -2, Flags: asking, Run: listChannels(engine.Channels),
			Syntax: "[pattern]", Summary: "Lists the channels that have subscribers."},
		{Name: "pubsub|numsub", Arity: -2, Flags: asking, Run: countSubscribers(engine.Channels),
			Syntax: "[channel [channel ...]]", Summary: "Counts the subscribers of channels."},
		{Name: "pubsub|numpat", Arity: 2, Flags: asking, Run: pubSubNumPat,
			Summary: "Counts the patterns that have subscribers."},
		{Name: "pubsub|shardchannels", Arity: -2, Flags: asking, Run: listChannels(engine.ShardChannels),
			Syntax: "[pattern]", Summary: "Lists the shard channels that have subscribers."},
		{Name: "pubsub|shardnumsub", Arity: -2, Flags: asking, Run: countSubscribers(engine.ShardChannels),
			Syntax: "[shardchannel [shardchannel ...]]", Summary: "Counts the subscribers of shard channels."},
		helpCommand("pubsub", 0),
	}
}

type topicFinder = func(args [][]byte) (engine.TopicKind, [][]byte)

func allNaming(kind engine.TopicKind) topicFinder {
	return func(args [][]byte) (engine.TopicKind, [][]byte) { return kind, args[1:] }
}

func firstNaming(kind engine.TopicKind) topicFinder {
	return func(args [][]byte) (engine.TopicKind, [][]byte) { return kind, args[1:2] }
}

func subscribe(c *call) error {
	kind, names := c.Cmd.Topics(c.Args)
	if kind == engine.ShardChannels && c.Nested() {
		return replyError("ERR SSUBSCRIBE isn't allowed for a DENY BLOCKING client")
	}
	for _, name := range names {
		c.Session.Subscribe(kind, name)
		c.ConfirmSubscription(c.Cmd.Name, kind, name)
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
			c.ConfirmSubscription(c.Cmd.Name, kind, nil)
		}
		for _, name := range names {
			c.Unsubscribe(kind, name)
			c.ConfirmSubscription(c.Cmd.Name, kind, name)
		}
		return nil
	}
}

func publish(c *call) error {
	channel, message := c.Args[1], c.Args[2]
	if member := c.Engine.Member(); member == nil {
		c.Tx.EmitMessage([]byte("PUBLISH"), channel, message)
	} else if !c.FromPrimary() {
		member.Relay(channel, message)
	}
	return c.ReplyInt(c.Engine.Hub().Publish(channel, message))
}

func publishToShard(c *call) error {
	channel, message := c.Args[1], c.Args[2]
	c.Tx.EmitMessage([]byte("SPUBLISH"), channel, message)
	return c.ReplyInt(c.Engine.Hub().PublishToShard(channel, message))
}

func listChannels(kind engine.TopicKind) func(*call) error {
	return func(c *call) error {
		if len(c.Args) > 3 {
			return errSubcommandArity(c)
		}
		names := c.Engine.Hub().Topics(kind)
		if len(c.Args) == 3 {
			names = slices.DeleteFunc(names, func(name string) bool { return !glob.Match(c.Args[2], []byte(name)) })
		}
		return c.ReplyStrings(names)
	}
}

func countSubscribers(kind engine.TopicKind) func(*call) error {
	return func(c *call) error {
		channels := c.Args[2:]
		c.Out.Array(2 * len(channels))
		for i, count := range c.Engine.Hub().Subscribers(kind, channels) {
			c.Out.Bulk(channels[i])
			c.Out.Int(int64(count))
		}
		return nil
	}
}

func pubSubNumPat(c *call) error { return c.ReplyInt(int64(c.Engine.Hub().Count(engine.Patterns))) }
