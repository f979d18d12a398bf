package acl

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

func TestUsersAreReadBackAsWritten(t *testing.T) {
	rules := strings.Fields(`on off nopass >a >b <a resetpass ~a ~* %R~* %W~* %R~a %W~b resetkeys &a &* resetchannels +@all -@all
		+get -get +@read -@stream +config -config|set +select|1 -select +json.get reset`)
	random, u := rand.New(rand.NewPCG(1, 2)), New("u")
	for range 300 {
		before := u.String()
		next, err := u.With([]string{rules[random.IntN(len(rules))]})
		if u.String() != before {
			t.Fatalf("%s became %s", before, u)
		}
		if err != nil {
			continue
		}
		u = next
		read := Users{}
		if err := read.Declare(u.Words()); err != nil || read["u"].String() != u.String() {
			t.Fatalf("%s was read as %v: %v", u, read["u"], err)
		}
	}
}

func TestRefusedDeclarations(t *testing.T) {
	many := "u"
	for i := range maxRules + 1 {
		many += " &" + strconv.Itoa(i)
	}
	for line, want := range map[string]string{
		"":               "a user needs a name",
		"taken on":       "the user is declared twice",
		"u on secret":    "rule 2: Syntax error",
		"u -cl.throtle":  "rule 1: Unknown command or category name in ACL",
		"u on (~a +get)": "rule 2: Selectors are not supported",
		many:             "rule 4097: A user can have at most 4096 passwords and rules",
	} {
		if err := (Users{"taken": New("taken")}).Declare(strings.Fields(line)); err == nil || err.Error() != want {
			t.Errorf("%.40s: %v", line, err)
		}
	}
}
