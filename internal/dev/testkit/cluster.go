package testkit

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Build compiles the program whose source is in that folder, for as long as the test lasts.
func Build(t TB, source string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "cellserver")
	build := exec.Command("go", "build", "-pgo=off", "-o", path, ".")
	build.Dir = source
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatal(fmt.Sprintf("%v\n%s", err, output))
	}
	return path
}

// A Service is a process that can be started again, with the same address and folder. It ends with its test.
type Service struct {
	*Process
	Dir string
	// Args may be changed before Start. The first is the program.
	Args []string

	t TB
}

// RunService starts any program that will listen on addr, and does not wait for it.
func RunService(t TB, addr string, args ...string) *Service {
	t.Helper()
	s := &Service{Args: args, t: t}
	s.launch(addr)
	return s
}

func (s *Service) launch(addr string) {
	s.t.Helper()
	p, err := launch(addr, "", s.Args)
	if err != nil {
		s.t.Fatal(err)
	}
	s.Process = p
	s.t.Cleanup(func() {
		p.Kill()
		if output := p.Output(); s.t.Failed() {
			s.t.Logf("%s at %s:\n%s", filepath.Base(s.Args[0]), addr, output[max(len(output)-6000, 0):])
		}
	})
}

// An Etcd is a cluster of one member.
type Etcd struct {
	Service
	URL string
}

// RunEtcd starts the etcd on PATH, as NeedProgram finds it, and does not wait for it.
func RunEtcd(t TB, scheme string, flags ...string) *Etcd {
	t.Helper()
	addr, peers := "127.0.0.1:"+LastingPort(t), "http://127.0.0.1:"+LastingPort(t)
	e := &Etcd{Service{Dir: t.TempDir(), t: t}, scheme + "://" + addr}
	e.Args = append([]string{
		NeedProgram(t, "etcd"), "--data-dir", e.Dir, "--logger", "zap", "--log-level", "error",
		"--listen-client-urls", e.URL, "--advertise-client-urls", e.URL,
		"--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers, "--initial-cluster", "default=" + peers,
	}, flags...)
	e.launch(addr)
	return e
}

// Start is for after the process has ended.
func (e *Etcd) Start() { e.launch(e.Addr) }

// A Cluster is real processes of cellserver around a real etcd.
type Cluster struct {
	Etcd  *Etcd
	Nodes []*Node
	// Flags are given to each node that is added, and Access to each of the operator's commands.
	Flags, Access []string

	t       TB
	program string
}

// A Node is a server of a Cluster.
type Node struct{ Service }

// NewCluster starts only an etcd.
func NewCluster(t TB, program string) *Cluster {
	t.Helper()
	return NewClusterOn(t, program, RunEtcd(t, "http"))
}

// NewClusterOn starts nothing.
func NewClusterOn(t TB, program string, etcd *Etcd) *Cluster {
	return &Cluster{Etcd: etcd, t: t, program: program}
}

// RunCluster returns when the shards are there, and the other nodes have synced with them.
func RunCluster(t TB, program string, nodes, shards int, flags ...string) *Cluster {
	t.Helper()
	c := NewCluster(t, program)
	c.Flags = flags
	for range nodes {
		c.AddNode()
	}
	c.Resize(shards)
	return c
}

// AddNode starts a server with its default persistence. The flags override all others.
func (c *Cluster) AddNode(flags ...string) *Node {
	c.t.Helper()
	port := LastingPort(c.t)
	n := &Node{Service{Process: &Process{Addr: "127.0.0.1:" + port}, Dir: c.t.TempDir(), t: c.t}}
	n.Args = slices.Concat([]string{c.program, "--port", port, "--dir", n.Dir, "--cluster-etcd", c.Etcd.URL}, c.Flags, flags)
	n.Start()
	c.Nodes = append(c.Nodes, n)
	return n
}

// Start returns when the node has loaded its data. It may not have joined yet.
func (n *Node) Start() {
	n.t.Helper()
	n.launch(n.Addr)
	if err := n.waitReady(); err != nil {
		n.t.Fatal(err)
	}
}

// Addrs lists the nodes, running or not.
func (c *Cluster) Addrs() (addrs []string) {
	for _, n := range c.Nodes {
		addrs = append(addrs, n.Addr)
	}
	return addrs
}

// Command prepares "cellserver cluster VERB".
func (c *Cluster) Command(ctx context.Context, verb string, flags ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c.program, slices.Concat([]string{"cluster", verb, "--etcd", c.Etcd.URL}, c.Access, flags)...)
	cmd.SysProcAttr = dieWithParent()
	return cmd
}

// Try runs a Command to its end. Any goroutine may call it.
func (c *Cluster) Try(verb string, flags ...string) (output string, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 4*DefaultTimeout)
	defer cancel()
	printed, err := c.Command(ctx, verb, flags...).CombinedOutput()
	return string(printed), err
}

// Must is Try for a command that must succeed.
func (c *Cluster) Must(verb string, flags ...string) (output string) {
	c.t.Helper()
	output, err := c.Try(verb, flags...)
	if err != nil {
		c.t.Fatal(fmt.Sprintf("cellserver cluster %s: %v\n%s", verb, err, output))
	}
	return output
}

// Resize returns when it is done.
func (c *Cluster) Resize(shards int) (output string) {
	c.t.Helper()
	return c.Must("resize", "--shards", strconv.Itoa(shards))
}

// A Listing is a line of "cellserver cluster status".
type Listing struct {
	Node                   *Node // nil unless it announces its own address
	Shard, ID, Role, State string
}

// Status lists the nodes by shard, each primary first.
func (c *Cluster) Status() (listings []Listing) {
	c.t.Helper()
	table, _, _ := strings.Cut(c.Must("status"), "\n\n")
	for _, line := range strings.Split(table, "\n")[1:] {
		if fields := strings.Fields(line); len(fields) >= 5 {
			l := Listing{Shard: fields[0], ID: fields[2], Role: fields[3], State: fields[4]}
			if i := slices.Index(c.Addrs(), fields[1]); i >= 0 {
				l.Node = c.Nodes[i]
			}
			listings = append(listings, l)
		}
	}
	return listings
}

// Shard returns the nodes of a shard, counted from 1, once its primary is up and so many replicas have synced.
func (c *Cluster) Shard(number, synced int) (primary *Node, replicas []*Node) {
	c.t.Helper()
	Eventually(c.t, func() error {
		primary, replicas = nil, nil
		for _, l := range c.Status() {
			switch {
			case l.Shard != strconv.Itoa(number):
			case l.Role == "primary" && l.State == "up":
				primary = l.Node
			case l.State == "synced":
				replicas = append(replicas, l.Node)
			}
		}
		if primary == nil || len(replicas) != synced {
			return fmt.Errorf("shard %d lacks its primary, or has not %d synced replicas:\n%s", number, synced, c.Must("status"))
		}
		return nil
	})
	return primary, replicas
}
