// Package hangup tells whether the other side has closed a connection, without reading from it.
package hangup

import (
	"crypto/tls"
	"net"
	"syscall"

	"golang.org/x/sys/unix"
)

// Happened asks the kernel, which knows of an end of file even behind input that is still unread.
func Happened(socket net.Conn) (gone bool) {
	if secure, ok := socket.(*tls.Conn); ok {
		socket = secure.NetConn()
	}
	withDescriptor, ok := socket.(syscall.Conn)
	if !ok {
		return false
	}
	raw, err := withDescriptor.SyscallConn()
	if err != nil {
		return true
	}
	err = raw.Control(func(fd uintptr) {
		ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLRDHUP}}, 0)
		gone = ready > 0
	})
	return gone || err != nil
}
