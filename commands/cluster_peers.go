package commands

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/cellserver/cellserver/internal/cluster/ownership"
	"github.com/cellserver/cellserver/internal/limit"
)

// peerCommands are what the nodes of a cluster send each other. docs/cluster-design.md describes them.
func peerCommands() []command {
	const internal = admin | noScript | noMulti | anyTime | allowBusy | skipMonitor
	return []command{
		{Name: "cl.peer", Arity: -2, Summary: "Is for the nodes of a cluster to talk to each other."},
		{Name: "cl.peer|ask", Arity: 6, Flags: internal | endsBatch, Run: inCluster(answerPeer),
			Syntax: "run kind number milliseconds", Summary: "Takes a step of the protocol that decides who owns which slots."},
		{Name: "cl.peer|decide", Arity: -3, Flags: internal, Run: inCluster(decideForPeer),
			Syntax: "question [question ...]", Summary: "Decides what proxies have asked another node about this node's keys."},
		{Name: "cl.peer|follow", Arity: 5, Flags: internal, Run: inCluster(admitFollower),
			Syntax: "primary-run epoch replica-run", Summary: "Says which primary a replica means to follow."},
		{Name: "cl.peer|publish", Arity: 4, Flags: internal, Run: inCluster(publishFromPeer),
			Syntax: "channel message", Summary: "Sends a message to this node's subscribers only."},
		helpCommand("cl.peer", 0),
	}
}

func answerPeer(c *call) error {
	const longestPromise = int64(time.Hour / time.Millisecond)
	about, err := parseInt(c.Args[4])
	if err != nil {
		return err
	}
	millis, err := parseIntBetween(c.Args[5], 0, longestPromise)
	if err != nil {
		return err
	}
	member := c.Engine.Member()
	if member == nil {
		return replyError("ERR this node has not joined a cluster")
	}
	request := ownership.Request{Run: string(c.Args[2]), Kind: ownership.Kind(c.Args[3]), About: about, Length: time.Duration(millis) * time.Millisecond}
	c.Wait(math.MaxInt64, func(ctx context.Context) func(*call) error {
		reply, err := member.Answer(ctx, request)
		return func(c *call) error {
			if err != nil {
				return errorf("ERR %v", err)
			}
			c.Out.Array(2)
			c.Out.BulkInt(reply.Number)
			c.Out.Bulk(reply.Data)
			return nil
		}
	})
	return nil
}

// decideForPeer has no keys of its own. Each question is admitted, locked and logged as if this node's gateway had asked it.
func decideForPeer(c *call) error {
	const longestError = 1000
	encoded := c.Args[2:]
	if len(encoded) > limit.MaxQuestionsSent {
		return errorf("ERR a request has at most %d questions", limit.MaxQuestionsSent)
	}
	c.Tx.Release() // not Unlocked, after which a pause would have the request run again
	questions, unread := make([]limit.Question, 0, len(encoded)), make([]error, len(encoded))
	for i, data := range encoded {
		var q limit.Question
		if unread[i] = q.Decode(data); unread[i] == nil {
			questions = append(questions, q)
		}
	}
	c.Engine.DecideAtOnce(questions)
	c.Out.Array(len(encoded))
	var answer []byte
	for _, err := range unread {
		if err != nil {
			c.Out.Error("ERR " + err.Error())
			continue
		}
		if q := &questions[0]; q.Err != nil {
			c.Out.Error(fmt.Sprintf("%.*v", longestError, q.Err))
		} else {
			answer = q.Answer.Append(answer[:0])
			c.Out.Bulk(answer)
		}
		questions = questions[1:]
	}
	return nil
}

func admitFollower(c *call) error {
	epoch, err := parseInt(c.Args[3])
	if err != nil {
		return err
	}
	if view := c.Engine.View(); string(c.Args[2]) != view.Self.Run || !view.IsPrimaryIn(epoch) {
		return replyError("ERR this node is not that primary")
	}
	replica := c.Session.Replica()
	replica.Run, replica.Epoch = string(c.Args[4]), epoch
	return c.OK()
}

func publishFromPeer(c *call) error {
	c.Engine.Hub().Publish(c.Args[2], c.Args[3])
	return c.OK()
}
