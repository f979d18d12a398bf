//go:build !(amd64 || arm64) || portable

package table

func prefetch(*byte) {}
