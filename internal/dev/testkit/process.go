package testkit

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	pollInterval = 5 * time.Millisecond
	// startAttempts allows for another program taking the port that was free.
	startAttempts = 3
)

// Program says how to run a redis-server, valkey-server or cellserver.
type Program struct {
	// Path is the binary, or a name to look up on PATH.
	Path string
	// File is a configuration file, which the defaults and Flags override.
	File string
	// Addr, if set, is where File makes the server listen. There are then no defaults.
	Addr string
	// Flags follow the defaults, and so override them: a free loopback port,
	// a temporary directory, no snapshots and no log.
	Flags []string
	// Prefix is a command that replaces itself with the server, such as taskset -c 0.
	Prefix []string
	// NoRESP is for a server of another protocol, which needs Addr. It is ready once it takes a connection.
	NoRESP bool
}

// Process is a running server. On Linux it dies with its parent.
type Process struct {
	// Addr is the HOST:PORT that the server listens on.
	Addr string

	cmd    *exec.Cmd
	dir    string
	noRESP bool
	output LockedBuffer
	exited chan struct{}
	result error // set before exited is closed
}

// Start runs the program and waits until it answers and has loaded its data.
func Start(program Program) (*Process, error) {
	for attempt := 1; ; attempt++ {
		p, err := spawn(program)
		if err != nil {
			return nil, err
		}
		p.noRESP = program.NoRESP
		if err = p.waitReady(); err == nil {
			return p, nil
		}
		p.Kill()
		portTaken := strings.Contains(strings.ToLower(p.Output()), "already in use")
		if !portTaken || attempt == startAttempts {
			return nil, fmt.Errorf("%s did not start: %w\n%s", program.Path, err, p.Output())
		}
	}
}

// FreePort returns a loopback port that was free a moment ago.
func FreePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	_, port, err := net.SplitHostPort(listener.Addr().String())
	return port, err
}

func spawn(program Program) (*Process, error) {
	port, err := FreePort()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "testkit-")
	if err != nil {
		return nil, err
	}
	addr := "127.0.0.1:" + port
	defaults := []string{program.Path, "--port", port, "--bind", "127.0.0.1", "--dir", dir, "--save", "", "--appendonly", "no"}
	if program.Addr != "" {
		addr, defaults = program.Addr, []string{program.Path}
	}
	if program.File != "" {
		defaults = slices.Insert(defaults, 1, program.File)
	}
	return launch(addr, dir, slices.Concat(program.Prefix, defaults, program.Flags))
}

// launch starts a process that listens on addr. dir, unless it is empty, is removed after it.
func launch(addr, dir string, argv []string) (*Process, error) {
	p := &Process{Addr: addr, cmd: exec.Command(argv[0], argv[1:]...), dir: dir, exited: make(chan struct{})}
	p.cmd.Env = append(os.Environ(), "LC_ALL=C") // Redis sorts by the locale
	p.cmd.Stdout, p.cmd.Stderr = &p.output, &p.output
	p.cmd.WaitDelay = time.Second // a forked child of Redis may hold the output open
	p.cmd.SysProcAttr = dieWithParent()

	started := make(chan error)
	go func() {
		// The kernel takes the starting thread for the parent, so that thread must outlive the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := p.cmd.Start()
		started <- err
		if err == nil {
			p.result = p.cmd.Wait()
			close(p.exited)
		}
	}()
	if err := <-started; err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return p, nil
}

func (p *Process) waitReady() error {
	timeout := time.After(DefaultTimeout)
	for !p.answers() {
		select {
		case <-p.exited:
			return fmt.Errorf("it ended with %s", p.cmd.ProcessState)
		case <-timeout:
			return fmt.Errorf("no answer in %s", DefaultTimeout)
		case <-time.After(pollInterval):
		}
	}
	return nil
}

// answers takes NOAUTH for an answer too.
func (p *Process) answers() bool {
	client, err := Dial(p.Addr)
	if err != nil {
		return false
	}
	defer client.Close()
	if p.noRESP {
		return true
	}
	reply, err := client.Do("PING")
	return err == nil && !strings.HasPrefix(reply.Text, "LOADING")
}

// PID returns the process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Output returns what the server has printed so far.
func (p *Process) Output() string { return p.output.String() }

// Signal sends a signal to the server.
func (p *Process) Signal(signal os.Signal) error { return p.cmd.Process.Signal(signal) }

// Wait gives the server DefaultTimeout to end, kills it if it does not, and
// removes its temporary directory. It returns nil for exit status 0.
func (p *Process) Wait() error {
	overdue := time.AfterFunc(DefaultTimeout, func() { _ = p.Signal(os.Kill) })
	defer overdue.Stop()
	<-p.exited
	return errors.Join(p.result, os.RemoveAll(p.dir))
}

// Stop asks the server to end, with SIGTERM, and then does as Wait does.
func (p *Process) Stop() error {
	_ = p.Signal(syscall.SIGTERM) // it may have ended already
	return p.Wait()
}

// Kill ends the server at once, as a crash would. It may be called again.
func (p *Process) Kill() {
	_ = p.Signal(os.Kill)
	_ = p.Wait()
}
