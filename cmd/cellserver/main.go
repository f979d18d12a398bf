// Command cellserver is a rate-limiting and Bloom-filter server that speaks the
// Redis protocol.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/cellserver/cellserver/commands"
	"github.com/cellserver/cellserver/internal/clock"
	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/door/server"
	"github.com/cellserver/cellserver/internal/door/web"
	"github.com/cellserver/cellserver/internal/util/memlimit"
	"github.com/cellserver/cellserver/internal/version"
	"github.com/cellserver/cellserver/internal/vfs"
)

const usage = `Usage: cellserver [redis.conf] [--flag value ...]
       cellserver check DIR [--repair] [--flag value ...]
       cellserver check --policy-file FILE
       cellserver check --ratelimit-config DIR [--policy-file FILE]
       cellserver cluster resize | status | drain | remove | local [--flag value ...]
       cellserver --help | --version

`

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "cellserver:", err)
		os.Exit(1)
	}
}

func run(args []string) (err error) {
	if len(args) > 0 && args[0] == "cluster" {
		return runCluster(args[1:])
	}
	for i, arg := range args {
		switch {
		case arg == "--help", arg == "-h" && i == 0:
			fmt.Print(usage, config.Usage())
			return nil
		case arg == "--version", arg == "-v" && i == 0:
			fmt.Printf("cellserver %s (answers as Redis %s)\n", version.Cellserver, version.Redis)
			return nil
		}
	}
	// Neither a server nor a repair may die because the reader of its messages has gone.
	signal.Ignore(syscall.SIGPIPE)
	if len(args) > 0 && args[0] == "check" {
		return check(args[1:])
	}
	host, err := newHost(args)
	if err != nil {
		return err
	}
	if err := settleIn(&host); err != nil {
		return err
	}
	defer func() {
		if err == nil {
			return
		}
		settings := host.Settings.Load()
		if settings.LogFile != "" {
			host.Log.Error("exiting", "error", err)
		}
		err = errors.New(settings.ForLog(err.Error()))
	}()
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	signal.Ignore(syscall.SIGHUP)
	takePart, err := prepareNode(host)
	if err != nil {
		return err
	}
	httpListeners, err := listenHTTP(host.Settings.Load())
	if err != nil {
		return err
	}
	gatewayListeners, err := listenForProxies(host.Settings.Load())
	if err != nil {
		return err
	}
	listeners, err := server.ListenForClients(host.Settings, host.Log)
	if err != nil {
		return err
	}
	defer writePidFile(host)()
	running := server.Start(context.Background(), listeners, host)
	go governMemory(host, running.Engine)
	go tellSystemd(host, running.Loaded)
	reported, stopGateway := startGateway(gatewayListeners, running)
	defer stopGateway()
	defer web.Start(httpListeners, reported, host.Settings, host.Log)()
	go func() {
		for range signals {
			_ = running.Engine.Stop() // if it cannot save, it logs why and goes on
		}
	}()
	takePart(running)
	return running.Wait()
}

func newHost(flags []string) (commands.Host, error) {
	settings, err := config.FromFlags(flags)
	if err != nil {
		return commands.Host{}, err
	}
	settings.SystemLimits, _ = memlimit.Read(os.DirFS("/")) // governMemory reads them again
	store := config.NewStore(settings)
	log := store.NewLog(os.Stdout)
	return commands.Host{Settings: store, Clock: new(clock.Clock), Log: log, Files: vfs.Disk{}}, nil
}
