package compat_test

import (
	"io"
	"net"
	"sync"
	"testing"
)

// A proxy stands between clients and a server on loopback, as a network that can fail.
type proxy struct {
	addr string

	lock    sync.Mutex
	changed sync.Cond
	sockets []net.Conn
	stalled bool
}

func newProxy(t *testing.T, target string) *proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	p := &proxy{addr: listener.Addr().String()}
	p.changed.L = &p.lock
	var accepting, copying sync.WaitGroup
	accepting.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", target)
			if err != nil {
				client.Close()
				continue
			}
			p.update(func() { p.sockets = append(p.sockets, client, server) })
			copying.Go(func() { p.copy(client, server) })
			copying.Go(func() { p.copy(server, client) })
		}
	})
	t.Cleanup(func() {
		listener.Close()
		accepting.Wait()
		p.dropConnections()
		p.stall(false)
		copying.Wait()
	})
	return p
}

func (p *proxy) update(change func()) {
	p.lock.Lock()
	defer p.lock.Unlock()
	change()
	p.changed.Broadcast()
}

// stall holds back every byte, on old connections and new, without closing any.
func (p *proxy) stall(stalled bool) { p.update(func() { p.stalled = stalled }) }

// dropConnections closes those that are open, and loses what they held back.
func (p *proxy) dropConnections() {
	p.update(func() {
		for _, socket := range p.sockets {
			socket.Close()
		}
		p.sockets = nil
	})
}

func (p *proxy) copy(to, from net.Conn) {
	defer to.Close()
	_, _ = io.Copy(gatedWriter{p, to}, from)
}

type gatedWriter struct {
	*proxy
	to io.Writer
}

func (w gatedWriter) Write(data []byte) (int, error) {
	w.lock.Lock()
	for w.stalled {
		w.changed.Wait()
	}
	w.lock.Unlock()
	return w.to.Write(data)
}
