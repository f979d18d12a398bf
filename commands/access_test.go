package commands

import (
	"log/slog"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/acl"
	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// A remoteClient only claims its address.
type remoteClient struct {
	testClient
	address net.Addr
}

func (c *remoteClient) RemoteAddr() net.Addr { return c.address }

func TestProtectedMode(t *testing.T) {
	stranger := &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)}
	for _, test := range []struct {
		flags   []string
		address net.Addr
		denied  bool
	}{
		{nil, stranger, true},
		{[]string{"--user", "other on >secret"}, stranger, true},
		{nil, &net.TCPAddr{IP: net.IPv6loopback}, false},
		{nil, &net.UnixAddr{Net: "unix"}, false},
		{[]string{"--protected-mode", "no"}, stranger, false},
		{[]string{"--requirepass", "secret"}, stranger, false},
		{[]string{"--user", "default on >secret"}, stranger, false},
	} {
		c := &remoteClient{address: test.address}
		c.Session = newTestEngine(t, test.flags...).NewSession(c)
		denied := c.TurnedAway()
		replies := c.do("PING")
		if denied != test.denied || strings.HasPrefix(replies, "-DENIED") != denied || strings.Count(replies, "\n") != 1 {
			t.Errorf("%v from %v: turned away %v, with %q", test.flags, test.address, denied, replies)
		}
	}
}

func TestDebugIsOffUnlessEnabled(t *testing.T) {
	if got := newLoneClient(t).do("DEBUG RELOAD"); !strings.HasPrefix(got, "-ERR DEBUG command not allowed") {
		t.Error(got)
	}
}

func TestUsersFromSettings(t *testing.T) {
	e := newTestEngine(t, "--user", "default", "off", "--user", "api", "on", ">secret", "~limit:*", "+cl.throttle",
		"--user", "viewer on >look %R~* +info", "--user", "narrow on >look ~a* +@all")
	c := newTestClient(t, e)
	c.expect("PING\nAUTH api wrong\nAUTH api secret\nCL.THROTTLE limit:a 0 1 1\nCL.THROTTLE other 0 1 1\nCL.LIMIT 1 limit:b FIXED 1 1000",
		"-NOAUTH Authentication required. -WRONGPASS invalid username-password pair or user is disabled. +OK *5 :0 :1 :0 :-1 :1 "+
			"-NOPERM No permissions to access a key -NOPERM User api has no permissions to run the 'cl.limit' command")
	c.expect("RESET\nPING", "+RESET -NOAUTH Authentication required.")
	for credentials, want := range map[[2]string]bool{
		{"viewer", "look"}: true, {"viewer", ""}: false, {"api", "secret"}: false, {"narrow", "look"}: false, {"", ""}: false, {"nobody", ""}: false,
	} {
		if got := e.MayReadStatus(credentials[0], credentials[1]); got != want || !e.NeedsPassword() {
			t.Errorf("%q may read the status: %v", credentials, got)
		}
	}
}

func TestChangingUsersClosesConnections(t *testing.T) {
	e := newTestEngine(t, "--user", "u on nopass &a &b* +@all")
	boss, idle, onChannel, onPattern := newTestClient(t, e), newTestClient(t, e), newTestClient(t, e), newTestClient(t, e)
	idle.do("AUTH u x")
	onChannel.do("AUTH u x\nSUBSCRIBE b1")
	onPattern.do("AUTH u x\nPSUBSCRIBE b*")
	if list := boss.do("CLIENT LIST"); strings.Count(list, " user=u ") != 3 {
		t.Error(list)
	}
	boss.expect("ACL SETUSER u off resetchannels &b?", "+OK")
	if idle.aborted || onChannel.aborted || !onPattern.aborted {
		t.Errorf("closed: idle %v, on a channel %v, on a pattern %v", idle.aborted, onChannel.aborted, onPattern.aborted)
	}
	boss.expect("CLIENT KILL USER u TYPE pubsub\nACL DELUSER u\nACL USERS", ":1 :1 *1 $7 default")
	if !idle.aborted || boss.aborted {
		t.Errorf("closed: the deleted user %v, the default one %v", idle.aborted, boss.aborted)
	}
}

func TestDeletedUserRunsNothingMore(t *testing.T) {
	e := newTestEngine(t, "--user", "u on nopass ~* &* +@all")
	newTestClient(t, e).do("AUTH u x\nMULTI\nACL DELUSER u\nSET k v\nEXEC\nSET k v")
	newTestClient(t, e).expect("EXISTS k", ":0")
}

func TestRefusedRulesDoNotRepeatPasswords(t *testing.T) {
	newLoneClient(t).expect("ACL SETUSER u on <secret\nACL SETUSER u (+get ~a)\nACL GETUSER u",
		"-ERR Error in ACL SETUSER modifier '<(redacted)': The password you are trying to remove from the user does not exist "+
			"-ERR Error in ACL SETUSER modifier '(+get': Selectors are not supported $-1")
}

func TestRulesCanNameEveryCommand(t *testing.T) {
	for _, cmd := range newTable().All() {
		for _, name := range append(cmd.ACL.Names(), cmd.Name) {
			if _, err := acl.New("u").With([]string{"-" + name}); err != nil {
				t.Errorf("%s is missing from the names in package acl", name)
			}
		}
	}
}

func TestKeysAreCheckedAgainAtExec(t *testing.T) {
	e := newTestEngine(t, "--user", "u on nopass ~* +@all")
	boss, c := newTestClient(t, e), newTestClient(t, e)
	c.expect("AUTH u x\nMULTI\nSET k v", "+OK +OK +QUEUED")
	boss.expect("ACL SETUSER u resetkeys %R~k", "+OK")
	if got := c.do("EXEC\nEXISTS k"); !strings.HasSuffix(got, "no permission to touch the specified keys\r\n:0\r\n") {
		t.Error(got)
	}
}

func TestTheManualsUserCanOnlyThrottle(t *testing.T) {
	manual, err := os.ReadFile("../docs/running.md")
	if err != nil {
		t.Fatal(err)
	}
	_, rest, _ := strings.Cut(string(manual), "    user api ")
	rules, _, _ := strings.Cut(rest, "\n")
	c := newLoneClient(t, "--user", "api "+rules)
	c.expect("AUTH api a-long-password\nCLIENT SETNAME n\nCL.THROTTLE limit:a 0 1 1", "+OK +OK *5 :0 :1 :0 :-1 :1")
	for _, request := range []string{"CLIENT KILL TYPE normal", "CLIENT LIST", "CLIENT TRACKING ON BCAST", "GET limit:a", "CL.THROTTLE other 0 1 1"} {
		testkit.ExpectParts(t, c.do(request), "-NOPERM")
	}
}

func TestAWebPageCannotFillTheLog(t *testing.T) {
	e := newTestEngine(t)
	var log strings.Builder
	e.inner().Host().Log = slog.New(slog.NewTextHandler(&log, nil))
	for range 2 {
		for range 5 {
			newTestClient(t, e).expect("POST / HTTP/1.1\nPING", "")
		}
		_ = e.AdvanceClock(time.Minute)
	}
	if count := strings.Count(log.String(), "speaks HTTP"); count != 2 {
		t.Errorf("%d warnings in two minutes", count)
	}
}
