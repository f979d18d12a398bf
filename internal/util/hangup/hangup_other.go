//go:build !linux

// Package hangup tells whether the other side has closed a connection, without reading from it.
package hangup

import "net"

// Happened leaves it to the next read to notice.
func Happened(net.Conn) bool { return false }
