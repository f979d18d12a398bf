package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/cellserver/cellserver/internal/cluster/admin"
)

const (
	maxLocalNodes = 100
	// A node's status page is this far above its port.
	httpPortOffset = 1000
)

// A localCluster is an etcd and some nodes on loopback, which end with its context.
type localCluster struct {
	dir      string
	children sync.WaitGroup
	// abort is for a child that ends before the cluster is up.
	abort context.CancelCauseFunc
}

func runLocalCluster(ctx context.Context, o *clusterOptions) error {
	o.nodes = cmp.Or(o.nodes, 2*o.shards)
	switch {
	case o.nodes < o.shards || o.nodes > maxLocalNodes:
		return fmt.Errorf("--nodes must be at least --shards, and at most %d", maxLocalNodes)
	case o.port < 1 || o.port+httpPortOffset+o.nodes > math.MaxUint16:
		return errors.New("--port leaves no room for the nodes and their status pages")
	}
	dir, err := os.MkdirTemp("", "cellserver-cluster-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	ctx, stop := context.WithCancel(ctx)
	starting, abort := context.WithCancelCause(ctx)
	c := &localCluster{dir: dir, abort: abort}
	defer c.children.Wait()
	defer stop()

	url, err := c.startEtcd(ctx)
	if err != nil {
		return err
	}
	o.settings = []string{"--cluster-etcd", url}
	if err := c.startNodes(ctx, o); err != nil {
		return err
	}
	if err := o.operate(func(operator *admin.Operator) error { return operator.Resize(starting, o.shards) }); err != nil || starting.Err() != nil {
		return cmp.Or(context.Cause(starting), err)
	}
	fmt.Printf(`
The cluster is up, with its files and logs in %s. Ctrl-C ends it and removes them. Try:

    redis-cli -c -p %d CL.TAKE user123 BUCKET 30 60000
    cellserver cluster resize --etcd %s --shards %d

Its status page is http://127.0.0.1:%d/.
`, dir, o.port, url, min(o.shards+1, o.nodes), o.port+httpPortOffset)
	<-ctx.Done()
	return nil
}

func (c *localCluster) startEtcd(ctx context.Context) (url string, err error) {
	program, err := exec.LookPath("etcd")
	if err != nil {
		return "", errors.New("there is no etcd on PATH; it is etcd-server in Debian, and etcd in Homebrew and conda-forge")
	}
	urls, err := freeURLs(2)
	if err != nil {
		return "", err
	}
	clients, peers := urls[0], urls[1]
	return clients, c.start(ctx, "etcd", program, "--listen-client-urls", clients, "--advertise-client-urls", clients,
		"--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers, "--initial-cluster", "default="+peers)
}

func freeURLs(count int) (urls []string, err error) {
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		urls = append(urls, "http://"+listener.Addr().String())
	}
	return urls, nil
}

func (c *localCluster) startNodes(ctx context.Context, o *clusterOptions) error {
	self, err := os.Executable()
	for port := o.port; port < o.port+o.nodes && err == nil; port++ {
		flags := []string{"--bind", "127.0.0.1", "--port", strconv.Itoa(port), "--http-port", strconv.Itoa(port + httpPortOffset)}
		err = c.start(ctx, strconv.Itoa(port), self, append(flags, o.settings...)...)
	}
	return err
}

// start runs a program in a folder of that name, with its output in a file there.
func (c *localCluster) start(ctx context.Context, name, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = filepath.Join(c.dir, name)
	if err := os.Mkdir(cmd.Dir, 0o700); err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(cmd.Dir, "output.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	fmt.Printf("started %s as process %d\n", name, cmd.Process.Pid)
	c.children.Go(func() {
		_ = cmd.Wait() // its output says more
		output, _ := os.ReadFile(log.Name())
		c.abort(fmt.Errorf("%s has ended:\n%s", name, output[max(len(output)-2000, 0):]))
	})
	return nil
}
