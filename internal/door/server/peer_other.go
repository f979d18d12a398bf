//go:build !linux

package server

import "net"

// hasHungUp leaves it to the connection's goroutine to notice.
func hasHungUp(net.Conn) bool { return false }
