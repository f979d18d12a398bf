//go:build (amd64 || arm64) && !portable

package server

import (
	"errors"
	"net"
	"time"

	"github.com/cellserver/cellserver/internal/util/hangup"
)

// probeTimeout is reached only where loopback, or the report of a hang-up, does not work.
const probeTimeout = time.Second

// inqCountsEndOfFile tries whether this kernel's [tcpInq] can be relied on. gVisor takes the option but counts
// only bytes, so a client that closed right after a request would never be noticed. A wrong no costs only speed.
func inqCountsEndOfFile() bool {
	socket, err := receiveOneByteAndEnd()
	if err != nil {
		return false
	}
	defer socket.Close()
	raw, err := socket.SyscallConn()
	if err != nil {
		return false
	}
	counts := false
	_ = raw.Read(func(fd uintptr) (done bool) {
		if !hangup.Happened(socket) {
			return false
		}
		s := &fastSocket{fd: fd, usesInq: enableInq(fd) == nil}
		n, _ := s.read(make([]byte, 1))
		counts = s.usesInq && n == 1 && s.control.left > 0
		return true
	})
	return counts
}

// receiveOneByteAndEnd returns a loopback socket whose peer has sent a byte and closed.
func receiveOneByteAndEnd() (*net.TCPConn, error) {
	deadline := time.Now().Add(probeTimeout)
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	peer, err := net.DialTimeout("tcp4", listener.Addr().String(), probeTimeout)
	if err != nil {
		return nil, err
	}
	_, err = peer.Write([]byte{0})
	err = errors.Join(err, peer.Close(), listener.SetDeadline(deadline))
	if err != nil {
		return nil, err
	}
	socket, err := listener.AcceptTCP()
	if err != nil {
		return nil, err
	}
	_ = socket.SetReadDeadline(deadline) // fails only on a closed socket
	return socket, nil
}
