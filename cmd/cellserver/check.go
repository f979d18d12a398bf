package main

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/cellserver/cellserver/commands"
	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/engine"
)

var errNothingToCheck = errors.New("check needs a folder, --policy-file or --ratelimit-config")

func check(args []string) error {
	flags := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "--repair" })
	repair := len(flags) < len(args)
	if len(flags) == 0 || strings.HasPrefix(flags[0], "--") {
		return checkWithoutFolder(flags, repair)
	}
	host, err := newHost(append([]string{"--dir"}, flags...))
	if err != nil {
		return err
	}
	filesErr := engine.CheckLimitFiles(host.Settings.Load(), os.Stdout)
	checker := commands.NewEngine(host)
	go governMemory(host, checker)
	folderErr := checker.Check(context.Background(), repair, os.Stdout)
	return errors.Join(filesErr, folderErr)
}

// checkWithoutFolder takes no lock, so it can try new files of limits beside a server that runs.
func checkWithoutFolder(flags []string, repair bool) error {
	if repair {
		return errors.New("check needs a folder to repair")
	}
	settings, err := config.FromFlags(flags)
	if err != nil {
		return err
	}
	if settings.PolicyFile == "" && settings.RatelimitConfig == "" {
		return errNothingToCheck
	}
	return engine.CheckLimitFiles(settings, os.Stdout)
}
