package commands

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/config"
)

func writeTestFile(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// clientOfFile is a client of an engine that has read a configuration file.
func clientOfFile(t *testing.T, args ...string) *testClient {
	t.Helper()
	settings, err := config.FromFlags(args)
	if err != nil {
		t.Fatal(err)
	}
	e := newTestEngine(t)
	_ = e.inner().Host().Settings.Update(func(next *config.Settings) error { *next = *settings; return nil })
	return newTestClient(t, e)
}

func TestUsersSurviveRewrite(t *testing.T) {
	file := writeTestFile(t, filepath.Join(t.TempDir(), "redis.conf"), "user gone on\nuser kept on \">a secret\" +get\nrequirepass old\n")
	c := clientOfFile(t, file, "--user", "flagged on")
	c.expect("AUTH old\nACL DELUSER gone\nACL SETUSER new on >secret \"~it's*\" +@read\nACL SETUSER default <old >new\nCONFIG REWRITE",
		"+OK :1 +OK +OK +OK")
	restarted := clientOfFile(t, file, "--user", "flagged on")
	restarted.expect(`AUTH kept "a secret"`+"\nAUTH new", "+OK +OK")
	if got, want := restarted.do("ACL LIST"), c.do("ACL LIST"); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
	if ignored := restarted.engine.inner().Host().Settings.Load().Ignored; len(ignored) != 1 || !strings.HasPrefix(ignored[0], "requirepass") {
		t.Errorf("reported as having no effect: %q", ignored)
	}
}

func TestACLFile(t *testing.T) {
	dir := t.TempDir()
	users := writeTestFile(t, filepath.Join(dir, "users.acl"), "\ufeff# ours\r\n\r\nUSER a on >it's +ping\r\n")
	file := writeTestFile(t, filepath.Join(dir, "redis.conf"), "aclfile users.acl\nrequirepass boss\n")
	boss := clientOfFile(t, file, "--dir", dir)
	boss.expect("AUTH boss\nACL SETUSER b on\nACL SAVE\nCONFIG REWRITE", "+OK +OK +OK +OK")
	clientOfFile(t, file).expect("AUTH boss\nACL USERS", "+OK *3 $1 a $1 b $7 default")

	c := newTestClient(t, boss.engine)
	c.expect(`AUTH a "it's"`+"\nPING", "+OK +PONG")
	writeTestFile(t, users, "user b on\nuser c on secret\n")
	boss.expect("ACL LOAD\nACL USERS", "-ERR "+users+":2: rule 2: Syntax error. No user was changed. *3 $1 a $1 b $7 default")
	if _, err := config.FromFlags([]string{file}); err == nil || err.Error() != "aclfile: "+users+":2: rule 2: Syntax error" {
		t.Errorf("starting with a bad file: %v", err)
	}
	writeTestFile(t, users, "user b on\n")
	boss.expect("ACL LOAD\nACL USERS", "+OK *2 $1 b $7 default")
	if !c.aborted || !boss.engine.NeedsPassword() {
		t.Errorf("closed the user who is gone: %v; still needs a password: %v", c.aborted, boss.engine.NeedsPassword())
	}
	if _, err := config.FromFlags([]string{file, "--user", "x on"}); err == nil {
		t.Error("took users from two places")
	}
}
