//go:build !unix

package commands

func cpuInfo(*report) {}
