//go:build (amd64 || arm64) && !portable

package server

import (
	"net"
	"syscall"
	"unsafe"
)

// tcpInq makes recvmsg tell how many bytes are left to read. Linux counts a
// pending end of file as one, so after a 0 it is safe to wait for the poller
// without the usual extra read that ends in EAGAIN.
const tcpInq = 36

func enableInq(fd uintptr) error {
	return syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, tcpInq, 1)
}

// A fastSocket makes its system calls directly. They never block, so the
// scheduler need not know about them.
type fastSocket struct {
	fd      uintptr
	usesInq bool
	wrote   bool // a write has succeeded since the last read
	message syscall.Msghdr
	vector  syscall.Iovec
	control struct {
		syscall.Cmsghdr
		left int32
	}
}

// readFast serves the connection to its end, or reports that it cannot.
func (c *conn) readFast() (served bool) {
	socket, ok := c.Conn.(syscall.Conn)
	if !ok {
		return false
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return false
	}
	s := new(fastSocket)
	_, isTCP := c.Conn.(*net.TCPConn)
	s.usesInq = isTCP && c.server.trustsInq
	readAvailable := func() bool { return c.readAvailable(s) }
	// One Read for the connection's whole life: each new one would forget
	// that the poller has reported data.
	_ = raw.Read(func(fd uintptr) (done bool) {
		if !served {
			if s.usesInq && enableInq(fd) != nil {
				return true
			}
			served, s.fd, c.writeNow = true, fd, s.write
			c.out.letAnyoneWrite(s.send)
		}
		c.inThisTurn = 0 // it has waited for input
		return !c.server.stacks.run(readAvailable)
	})
	c.writeNow = nil
	c.out.letAnyoneWrite(nil) // the socket is closed only after this
	return served
}

// readAvailable serves what has arrived, and reports whether to wait for more.
func (c *conn) readAvailable(s *fastSocket) (open bool) {
	for {
		n, errno := s.read(c.space())
		switch {
		case errno == syscall.EINTR:
		case errno == syscall.EAGAIN:
			c.in.discard(0)
			return true
		case errno != 0 || n == 0 || !c.received(n):
			return false
		case s.control.left == 0 && s.wrote: // the write shows that no reset came with the data
			return true
		}
	}
}

func (s *fastSocket) read(into []byte) (int, syscall.Errno) {
	s.wrote, s.control.left = false, 1
	s.vector = syscall.Iovec{Base: &into[0], Len: uint64(len(into))}
	s.message = syscall.Msghdr{Iov: &s.vector, Iovlen: 1}
	if s.usesInq { // on a Unix socket, this room would let a client pass in file descriptors
		s.message.Control, s.message.Controllen = (*byte)(unsafe.Pointer(&s.control)), uint64(unsafe.Sizeof(s.control))
	}
	n, _, errno := syscall.RawSyscall(syscall.SYS_RECVMSG, s.fd, uintptr(unsafe.Pointer(&s.message)), 0)
	s.vector.Base = nil
	return int(n), errno
}

func (s *fastSocket) write(data []byte) int {
	n := s.send(data)
	s.wrote = n > 0
	return n
}

// send leaves any error for the outbox to meet again.
func (s *fastSocket) send(data []byte) int {
	n, _, errno := syscall.RawSyscall6(syscall.SYS_SENDTO, s.fd,
		uintptr(unsafe.Pointer(&data[0])), uintptr(len(data)), syscall.MSG_NOSIGNAL, 0, 0)
	if errno != 0 {
		return 0
	}
	return int(n)
}
