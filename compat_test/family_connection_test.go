package compat_test

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

func connectionFamily() family {
	return family{
		name: "connection",
		pools: map[string]pool{
			"name":     mostly(oneOf("api", "worker-1", ""), oneOf("a b", "a\nb", "\xff")),
			"user":     mostly(oneOf("default"), oneOf("nobody", "DEFAULT", "")),
			"password": oneOf("secret", "secret", "wrong", ""),
		},
		templates: []template{
			{"(PING [<value>]|ECHO <value>)", exactly},
			{"SELECT <db>", exactly},
			{"RESET", exactly},
			{"AUTH [<user>] <password>", exactly},
			{"HELLO [(2|3|2|3|1|4) [SETNAME <name>] [AUTH <user> <password>|SETNAME <name>]]", exceptFields("id", "modules")},
			{"CLIENT (GETNAME|SETNAME <name>|SETINFO (LIB-NAME|LIB-VER|NOSUCH) <name>)", exactly},
			{"CLIENT ID", anyValue},
			{"CLIENT ((NO-EVICT|NO-TOUCH) (ON|OFF)|UNBLOCK 999999 [TIMEOUT|ERROR])", exactly},
			{"TIME", anyItems},
		},
	}
}

func TestPasswordsAsInRedis(t *testing.T) {
	both := runBoth(t, "--requirepass", "secret")
	templates := append(connectionFamily().templates, transactionFamily().templates...)
	forEachSeed(t, func(t *testing.T, g *generator) {
		both.compare(t, 2).runRandom(g, templates, stringFamily().templates[:1])
	})
}

// sameClientFields is for CLIENT INFO and LIST: the fields that describe no
// socket, buffer or moment must agree.
func sameClientFields(_ *pair, got, want testkit.Reply) bool {
	stable := func(reply testkit.Reply) string {
		var kept []string
		for field := range strings.FieldsSeq(reply.Text) {
			switch name, _, _ := strings.Cut(field, "="); name {
			case "name", "flags", "db", "sub", "psub", "ssub", "multi", "watch", "cmd", "user", "resp", "lib-name", "lib-ver":
				kept = append(kept, field)
			case "id", "addr", "laddr", "age", "idle":
				kept = append(kept, name)
			}
		}
		return strings.Join(kept, " ")
	}
	return stable(got) == stable(want)
}

func TestClientsAreDescribedAsInRedis(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, protocol int) {
		c := runBoth(t).compare(t, protocol)
		p, other := c.connect(), c.connect()
		p.send(sameClientFields, "CLIENT", "INFO")
		p.same("CLIENT SETNAME api", "CLIENT SETINFO LIB-NAME demo", "CLIENT SETINFO LIB-VER 1.2", "SELECT 3", "WATCH a b")
		p.same("CLIENT NO-TOUCH ON", "CLIENT NO-EVICT ON")
		p.send(sameClientFields, "CLIENT", "INFO")

		gotID, wantID := p.ours.Must("CLIENT", "ID").Text, p.redis.Must("CLIENT", "ID").Text
		p.same("MULTI", "GET a")
		got, want := other.ours.Must("CLIENT", "LIST", "ID", gotID), other.redis.Must("CLIENT", "LIST", "ID", wantID)
		if !p.agree(sameClientFields, got, want) {
			c.fail(got.Wire, want.Wire)
		}
		other.same("CLIENT LIST ID 999999", "CLIENT LIST TYPE pubsub", "CLIENT LIST TYPE master")
	})
}

func TestConnectionsEndAsInRedis(t *testing.T) {
	both := runBoth(t)
	for side, addr := range map[string]string{"ours": both.ours, "Redis": both.redis} {
		killer := connect(t, addr, 2)
		for _, tc := range []struct{ command, reply string }{
			{"CLIENT KILL ID <id>", ":1\r\n"},
			{"CLIENT KILL ADDR <addr>", ":1\r\n"},
			{"CLIENT KILL <addr>", "+OK\r\n"},
			{"CLIENT KILL ID <id> LADDR <laddr> USER default TYPE normal SKIPME no", ":1\r\n"},
		} {
			victim := connect(t, addr, 2)
			command := tc.command
			for field := range strings.FieldsSeq(victim.Must("CLIENT", "INFO").Text) {
				name, value, _ := strings.Cut(field, "=")
				command = strings.ReplaceAll(command, "<"+name+">", value)
			}
			if got := killer.Ask(strings.Fields(command)...).Wire; got != tc.reply {
				t.Fatalf("%s: %s gave %q", side, command, got)
			}
			if _, err := victim.Receive(); !errors.Is(err, io.EOF) {
				t.Errorf("%s: after %s its victim read the error %v", side, command, err)
			}
		}
	}
}
