package compat_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// barrier is echoed by PING, which a connection answers even while subscribed.
// Whatever the server had for that connection comes before the echo.
const barrier = "end-of-step"

// audience is a comparison in which a command may have any number of replies, on
// any connection. After each step it compares all that each connection received,
// as the items of one array.
type audience struct {
	*comparison
	members []*pair
	// ids puts the client id of the first member in place of @1, and so on.
	ids *strings.Replacer
}

// gather opens a connection for each protocol given, on empty servers. Each has
// the same client id on both, so that replies with ids need no relaxation.
func (s servers) gather(t *testing.T, protocols ...int) *audience {
	t.Helper()
	a := &audience{comparison: s.compare(t, 2)}
	var ids []string
	for i, protocol := range protocols {
		p := &pair{comparison: a.comparison, name: fmt.Sprintf("connection %d (RESP%d)", i+1, protocol)}
		p.ours, p.redis = connect(t, s.ours, protocol), connect(t, s.redis, protocol)
		for clientID(p.ours) != clientID(p.redis) {
			if clientID(p.ours) < clientID(p.redis) {
				p.ours = connect(t, s.ours, protocol)
			} else {
				p.redis = connect(t, s.redis, protocol)
			}
		}
		a.members = append(a.members, p)
		ids = append(ids, "@"+strconv.Itoa(i+1), strconv.FormatInt(clientID(p.ours), 10))
	}
	a.ids = strings.NewReplacer(ids...)
	a.members[0].same("FLUSHALL")
	// A server notices a closed connection in its own time, perhaps during the next test.
	t.Cleanup(func() {
		for _, p := range a.members {
			_, _ = p.exchange([][]string{{"RESET"}})
		}
	})
	return a
}

func clientID(conn testkit.Conn) int64 { return conn.Must("CLIENT", "ID").Int }

// play runs steps such as "2: MULTI ; GET a ; EXEC", where 2 is the member that sends.
func (a *audience) play(relax relaxation, steps ...string) {
	a.t.Helper()
	for _, step := range steps {
		number, line, _ := strings.Cut(step, ": ")
		words, err := splitWords(line)
		if err != nil {
			a.t.Fatal(err)
		}
		a.step(a.members[number[0]-'1'], relax, words)
	}
}

// playRandom runs one sequence of steps, each by any member.
func (a *audience) playRandom(g *generator, templates []template) {
	a.t.Helper()
	for range sequenceLength {
		tmpl := pick(g, templates)
		words := g.command(tmpl)
		// A spoiled transaction might stay open, and would queue the barrier.
		if !slices.Contains(words, ";") && g.oneIn(8) {
			words = g.spoil(words)
		}
		a.step(pick(g, a.members), tmpl.relax, words)
	}
}

// step sends commands, separated by the word ";", and must leave no transaction open.
func (a *audience) step(sender *pair, relax relaxation, words []string) {
	a.t.Helper()
	commands := [][]string{nil}
	for _, word := range words {
		if last := len(commands) - 1; word == ";" {
			commands = append(commands, nil)
		} else {
			commands[last] = append(commands[last], a.ids.Replace(word))
		}
	}
	a.history = append(a.history, sender.name+": "+joinWords(words))
	ownGot, ownWant := sender.exchange(commands)
	// The sender is asked again too: Redis broadcasts only after it has answered a whole pipeline.
	for _, p := range a.members {
		got, want := p.exchange(nil)
		if p == sender {
			got, want = append(ownGot, got...), append(ownWant, want...)
		}
		if got, want := arrayOf(got), arrayOf(want); !p.agree(relax, got, want) {
			a.history[len(a.history)-1] += ", as seen by " + p.name
			a.fail(got.Wire, want.Wire)
		}
	}
}

// exchange sends commands to both servers, and returns what each sent before the barrier.
func (p *pair) exchange(commands [][]string) (got, want []testkit.Reply) {
	p.t.Helper()
	var request []byte
	for _, command := range append(commands, []string{"PING", barrier}) {
		request = testkit.AppendCommand(request, command...)
	}
	until := func(conn testkit.Conn) (frames []testkit.Reply) {
		err := conn.SendRaw(request)
		for err == nil {
			var frame testkit.Reply
			if frame, err = conn.Receive(); strings.Contains(frame.Wire, barrier) {
				return frames
			}
			frames = append(frames, frame)
		}
		p.t.Fatalf("%s: %q: %v after %s", p.name, commands, err, quote(arrayOf(frames).Wire))
		return nil
	}
	return until(p.ours), until(p.redis)
}

func arrayOf(frames []testkit.Reply) testkit.Reply {
	array := testkit.Reply{Kind: '*', Items: frames}
	for _, frame := range frames {
		array.Wire += frame.Wire
	}
	return array
}

// eachFrame applies the relaxation of one reply to each that a connection received.
func eachFrame(relax relaxation) relaxation {
	return func(p *pair, got, want testkit.Reply) bool {
		return itemsAgree(p, got, want, func(int) relaxation { return relax })
	}
}

// kindOf is the first word of a pushed frame, such as "message".
func kindOf(frame testkit.Reply) string {
	if len(frame.Items) < 2 {
		return ""
	}
	return frame.Items[0].Text
}
