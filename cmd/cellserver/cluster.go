package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/cellserver/cellserver/internal/cluster/admin"
	"github.com/cellserver/cellserver/internal/cluster/etcd"
	"github.com/cellserver/cellserver/internal/cluster/plan"
	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/slot"
)

const clusterUsage = `Usage: cellserver cluster resize --etcd URL --shards N     creates, grows or shrinks the cluster
       cellserver cluster status --etcd URL                lists its nodes
       cellserver cluster drain  --etcd URL --node NODE    takes a node out of service
       cellserver cluster remove --etcd URL --node NODE    drains a node and forgets it
       cellserver cluster local                            runs a cluster to try; needs etcd on PATH

  --etcd URL[,URL]       As cluster-etcd. --etcd-user, --etcd-password, --etcd-ca-cert-file,
                         --etcd-cert-file and --etcd-key-file are as those settings too.
                         CELLSERVER_ETCD_PASSWORD can give the password.
  --name NAME            As cluster-name.
  --node NODE            A node's address or id, as status shows them.
  --force                Lets remove give up the keys of a primary that is down. It must not be running.
  --timeout DURATION     How long to wait without progress (default 10m).
  --shards N, --nodes N, --port PORT
                         For local: 3 shards of 6 nodes, from port 7000 on.
`

// etcdPatience is for one request of an operator's command.
const etcdPatience = 5 * time.Second

// clusterOptions are the flags of cellserver cluster.
type clusterOptions struct {
	settings            []string // those that are a node's too, as its flags
	node                string
	force               bool
	timeout             time.Duration
	shards, nodes, port int
}

func runCluster(args []string) error {
	if len(args) == 0 || slices.Contains(args, "--help") || slices.Contains(args, "-h") {
		fmt.Print(clusterUsage)
		return nil
	}
	verb := args[0]
	o, err := parseClusterFlags(verb, args[1:])
	if err != nil {
		return fmt.Errorf("%w (cellserver cluster --help lists the commands and their flags)", err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	if verb == "local" {
		return runLocalCluster(ctx, o)
	}
	err = o.operate(func(operator *admin.Operator) error {
		switch verb {
		case "resize":
			return operator.Resize(ctx, o.shards)
		case "drain":
			return operator.OnNode(ctx, o.node, plan.Drain)
		case "remove":
			return operator.OnNode(ctx, o.node, func(id string) plan.Goal { return plan.Remove(id, o.force) })
		}
		return operator.Status(ctx)
	})
	if err != nil && ctx.Err() != nil {
		return errors.New("interrupted; a move in progress goes on by itself, and the same command takes the rest up again")
	}
	return err
}

func parseClusterFlags(verb string, args []string) (*clusterOptions, error) {
	o, flags := new(clusterOptions), flag.NewFlagSet(verb, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.DurationVar(&o.timeout, "timeout", 10*time.Minute, "")
	switch verb {
	case "status":
	case "resize":
		flags.IntVar(&o.shards, "shards", 0, "")
	case "drain":
		flags.StringVar(&o.node, "node", "", "")
	case "remove":
		flags.StringVar(&o.node, "node", "", "")
		flags.BoolVar(&o.force, "force", false, "")
	case "local":
		flags.IntVar(&o.shards, "shards", 3, "")
		flags.IntVar(&o.nodes, "nodes", 0, "")
		flags.IntVar(&o.port, "port", 7000, "")
	default:
		return nil, fmt.Errorf("unknown command %.32q", verb)
	}
	if verb != "local" {
		o.takeSettings(flags)
	}
	switch err := flags.Parse(args); {
	case err != nil:
		return nil, errors.New(strings.Replace(err.Error(), " -", " --", 1))
	case flags.NArg() > 0:
		return nil, fmt.Errorf("%.64q is not a flag", flags.Arg(0))
	case flags.Lookup("shards") != nil && (o.shards < 1 || o.shards > slot.Count):
		return nil, fmt.Errorf("--shards needs a number from 1 to %d", slot.Count)
	case flags.Lookup("node") != nil && o.node == "":
		return nil, errors.New("--node is missing")
	}
	return o, nil
}

func (o *clusterOptions) takeSettings(flags *flag.FlagSet) {
	for _, name := range []string{"etcd", "name", "etcd-user", "etcd-password", "etcd-ca-cert-file", "etcd-cert-file", "etcd-key-file"} {
		flags.Func(name, "", func(value string) error {
			o.settings = append(o.settings, "--cluster-"+name, value)
			return nil
		})
	}
	if password := os.Getenv("CELLSERVER_ETCD_PASSWORD"); password != "" {
		o.settings = []string{"--cluster-etcd-password", password}
	}
}

func (o *clusterOptions) operate(do func(*admin.Operator) error) error {
	settings, err := config.FromFlags(o.settings)
	if err != nil {
		return errors.New(strings.Replace(err.Error(), "--cluster-", "--", 1))
	}
	if !settings.UsesEtcd() {
		return errors.New("--etcd is missing")
	}
	store, err := etcd.New(settings, etcdPatience)
	if err != nil {
		return err
	}
	defer store.Close()
	return do(&admin.Operator{Store: store, Out: os.Stdout, Patience: o.timeout})
}
