// Command cellserver is a rate-limiting and Bloom-filter server that speaks the
// Redis protocol.
package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/server"
	"github.com/cellserver/cellserver/internal/version"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "cellserver:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	for _, arg := range args {
		switch arg {
		case "--help":
			fmt.Print("Usage: cellserver [--flag value ...]\n       cellserver --help | --version\n\n", config.Usage())
			return nil
		case "--version":
			fmt.Printf("cellserver %s (answers as Redis %s)\n", version.Cellserver, version.Redis)
			return nil
		}
	}
	settings, err := config.FromFlags(args)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	listeners, err := server.Listen(settings)
	if err != nil {
		return err
	}
	store := config.NewStore(settings)
	log := slog.New(slog.NewTextHandler(os.Stdout, &slog.HandlerOptions{Level: store}))
	server.Start(ctx, listeners, store, log).Wait()
	return nil
}
