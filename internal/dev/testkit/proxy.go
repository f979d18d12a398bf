package testkit

import (
	"io"
	"net"
	"sync"
)

// A Proxy stands between clients and a server on loopback, as a network that can fail.
type Proxy struct {
	Addr string

	lock    sync.Mutex
	changed sync.Cond
	sockets []net.Conn
	stalled bool
}

// NewProxy runs one until the test ends.
func NewProxy(t TB, target string) *Proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	p := &Proxy{Addr: listener.Addr().String()}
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
		p.DropConnections()
		p.Stall(false)
		copying.Wait()
	})
	return p
}

func (p *Proxy) update(change func()) {
	p.lock.Lock()
	defer p.lock.Unlock()
	change()
	p.changed.Broadcast()
}

// Stall holds back every byte, on old connections and new, without closing any.
func (p *Proxy) Stall(stalled bool) { p.update(func() { p.stalled = stalled }) }

// DropConnections closes those that are open, and loses what they held back.
func (p *Proxy) DropConnections() {
	p.update(func() {
		for _, socket := range p.sockets {
			socket.Close()
		}
		p.sockets = nil
	})
}

func (p *Proxy) copy(to, from net.Conn) {
	defer to.Close()
	_, _ = io.Copy(gatedWriter{p, to}, from)
}

type gatedWriter struct {
	*Proxy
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
