package web

import (
	"net"
	"net/http"
	"slices"

	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/util/lockorder"
)

// openConnections bounds the port's connections. A new one takes the place of an
// old one instead of waiting, so that silent clients cannot hold up a health probe.
type openConnections struct {
	lock lockorder.Mutex[lockorder.Leaf] // guards list
	list []net.Conn                      // the one that has been in its state longest comes first
}

// track is a server's ConnState, which hears of a connection before the next is accepted.
func (open *openConnections) track(conn net.Conn, state http.ConnState) {
	open.lock.Lock()
	defer open.lock.Unlock()
	if i := slices.Index(open.list, conn); i >= 0 {
		open.list = slices.Delete(open.list, i, i+1)
	} else if state != http.StateNew {
		return // it has lost its place
	}
	if state != http.StateClosed {
		open.list = append(open.list, conn)
	}
	if len(open.list) > config.MaxHTTPConnections {
		open.list[0].Close()
		open.list = slices.Delete(open.list, 0, 1)
	}
}
