//go:build linux

package main

import (
	"bytes"
	"errors"
	"net"
	"syscall"
	"unsafe"
)

// constantDecision is as long as a real one in the benchmark.
const constantDecision = "*5\r\n:0\r\n:1000000\r\n:999998\r\n:-1\r\n:1200\r\n"

// serveRESPFloor does the least that a server can: one loop over epoll, and one read and one write for each batch.
// It counts requests by their first byte, so no argument may have a *.
func serveRESPFloor(listener net.Listener) error {
	poller, err := syscall.EpollCreate1(syscall.EPOLL_CLOEXEC)
	if err != nil {
		return err
	}
	file, err := listener.(*net.TCPListener).File()
	if err != nil {
		return err
	}
	defer file.Close()
	door := int(file.Fd())
	input := make([]byte, 16<<10)
	replies := bytes.Repeat([]byte(constantDecision), len(input))
	events := make([]syscall.EpollEvent, 128)
	for err = watch(poller, door); err == nil || errors.Is(err, syscall.EINTR); {
		var ready int
		ready, err = syscall.EpollWait(poller, events, -1)
		for i := 0; i < ready && err == nil; i++ {
			if socket := int(events[i].Fd); socket == door {
				err = acceptInto(poller, door)
			} else {
				answerConstantly(socket, input, replies)
			}
		}
	}
	return err
}

func watch(poller, socket int) error {
	return syscall.EpollCtl(poller, syscall.EPOLL_CTL_ADD, socket, &syscall.EpollEvent{Events: syscall.EPOLLIN, Fd: int32(socket)})
}

func acceptInto(poller, door int) error {
	socket, _, err := syscall.Accept4(door, syscall.SOCK_CLOEXEC)
	if err != nil {
		return err
	}
	return errors.Join(syscall.SetsockoptInt(socket, syscall.IPPROTO_TCP, syscall.TCP_NODELAY, 1), watch(poller, socket))
}

// answerConstantly closes a socket that has ended, or that does not take its replies whole.
func answerConstantly(socket int, input, replies []byte) {
	received := transferRaw(syscall.SYS_RECVFROM, socket, input)
	if received <= 0 {
		syscall.Close(socket)
		return
	}
	size := bytes.Count(input[:received], []byte("*")) * len(constantDecision)
	if size > 0 && transferRaw(syscall.SYS_SENDTO, socket, replies[:size]) != size {
		syscall.Close(socket)
	}
}

// transferRaw keeps the scheduler out of the call, as cellserver does. It gives -1 for an error.
func transferRaw(call uintptr, socket int, data []byte) int {
	n, _, _ := syscall.RawSyscall6(call, uintptr(socket), uintptr(unsafe.Pointer(&data[0])), uintptr(len(data)), syscall.MSG_NOSIGNAL, 0, 0)
	return int(n)
}
