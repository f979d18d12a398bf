package persistence_test

import (
	"os"
	"path/filepath"
	"testing"
)

// The first release took appendfilename and did not look for that file, so its folders can hold one.
func TestAVersion1FolderOpensBesideALogThatItOverlooked(t *testing.T) {
	dir := copyVersion1(t)
	const log = "*3\r\n$3\r\nSET\r\n$5\r\nstale\r\n$1\r\n1\r\n"
	if err := os.WriteFile(filepath.Join(dir, "limits.aof"), []byte(log), 0o600); err != nil {
		t.Fatal(err)
	}
	flags := []string{"--dir", dir, "--appendfilename", "limits.aof"}
	s := startOnDisk(t, flags...)
	s.expectVersion1Data()
	s.ask("FLUSHALL")
	s.session.Serve([]byte("SHUTDOWN NOSAVE\n"))
	_ = s.wait()
	if startOnDisk(t, flags...).ask("EXISTS stale").Int != 0 {
		t.Error("the log is loaded once the data set is empty")
	}
}
