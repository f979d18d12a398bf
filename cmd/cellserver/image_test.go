//go:build unix

package main

import (
	"encoding/json"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// An image is the program as the Dockerfile builds and starts it.
type image struct{ entrypoint, defaultArgs []string }

func buildImage(t *testing.T) image {
	t.Helper()
	dockerfile := contentOf(t, "../../Dockerfile")
	words := func(instruction string) (words []string) {
		if line := regexp.MustCompile(`(?m)^` + instruction + ` (.*)`).FindStringSubmatch(dockerfile); line != nil {
			if err := json.Unmarshal([]byte(line[1]), &words); err != nil {
				t.Fatal(instruction, err)
			}
		}
		return words
	}
	binary := filepath.Join(t.TempDir(), "cellserver")
	linkerFlags := regexp.MustCompile(`-ldflags "[^"]*"`).FindString(dockerfile)
	build := exec.CommandContext(t.Context(), "sh", "-c", `VERSION=9.8.7; go build -pgo=off -o "$0" `+linkerFlags, binary)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return image{slices.Replace(words("ENTRYPOINT"), 0, 1, binary), words("CMD")}
}

// command is that of "docker run IMAGE args", in which any argument replaces all of CMD.
func (i image) command(args ...string) []string {
	if len(args) == 0 {
		args = i.defaultArgs
	}
	return slices.Concat(i.entrypoint, args)
}

// commandIn returns a command that runs in dir, and ends with the test.
func commandIn(t *testing.T, dir string, argv []string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	cmd.Dir = dir
	return cmd
}

// startOnASocket opens no port, so that nothing listens where bind says.
func startOnASocket(t *testing.T, dir string, argv []string) *testkit.Client {
	t.Helper()
	cmd := commandIn(t, dir, append(argv, "--port", "0", "--unixsocket", "s"))
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	var socket net.Conn
	testkit.WaitUntil(t, "the server listens", func() bool {
		var err error
		socket, err = net.Dial("unix", filepath.Join(dir, "s"))
		return err == nil
	})
	t.Cleanup(func() { socket.Close() })
	return testkit.NewClient(socket)
}

func TestTheImage(t *testing.T) {
	const everywhere = "* -::*"
	image := buildImage(t)
	for name, c := range map[string]struct {
		argv       []string
		file, bind string
	}{
		"bare":      {image.command(), "", everywhere},
		"flag":      {image.command("--requirepass", "x"), "", everywhere},
		"file":      {image.command("r.conf"), "requirepass x", everywhere},
		"bind line": {image.command("r.conf"), "bind 127.0.0.2", "127.0.0.2"},
		"bind flag": {image.command("r.conf", "--bind", "0.0.0.0"), "bind 127.0.0.2", "0.0.0.0"},
		"no image":  {[]string{os.Args[0]}, "", "127.0.0.1"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			if err := os.WriteFile(filepath.Join(dir, "r.conf"), []byte(c.file), 0o600); err != nil {
				t.Fatal(err)
			}
			client := startOnASocket(t, dir, c.argv)
			_, authErr := client.Do("AUTH", "default", "x")
			reply, err := client.Call("CONFIG", "GET", "bind", "protected-mode")
			if err := errors.Join(authErr, err); err != nil {
				t.Fatal(err)
			}
			testkit.ExpectParts(t, strings.Join(reply.Texts(), "|")+"|", "bind|"+c.bind+"|", "protected-mode|yes|")
		})
	}
	for args, want := range map[string]string{"--version": "cellserver 9.8.7", "check .": "holds no snapshot"} {
		output, _ := commandIn(t, t.TempDir(), image.command(strings.Fields(args)...)).CombinedOutput()
		testkit.ExpectParts(t, string(output), want)
	}
}
