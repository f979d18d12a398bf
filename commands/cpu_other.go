//go:build !unix

package commands

func cpuInfo(*call, *report) {}
