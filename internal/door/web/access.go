package web

import (
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// A denial is the reply to one who may not see the names of keys.
type denial struct {
	status int
	reason string
}

// deny returns nil if the request may see the names of keys.
func (s *site) deny(r *http.Request) *denial {
	if !s.engine.NeedsPassword() {
		client, _ := netip.ParseAddrPort(r.RemoteAddr)
		if s.settings.Load().ProtectedMode && !client.Addr().IsLoopback() {
			return &denial{http.StatusForbidden, "In protected mode with no password set, this page is for the server's own machine."}
		}
		// Another site can point its own name at this address, and so read replies
		// through a visitor's browser. Its requests carry that name.
		host := (&url.URL{Host: r.Host}).Hostname()
		if _, err := netip.ParseAddr(host); err != nil && !strings.EqualFold(host, "localhost") {
			return &denial{http.StatusForbidden, "With no password set, open this page by IP address or as localhost."}
		}
	}
	if user, password, _ := r.BasicAuth(); !s.engine.MayReadStatus(user, password) {
		return &denial{http.StatusUnauthorized, `This needs the password of "default", or of a user who may run INFO and read every key.`}
	}
	return nil
}

func (d *denial) send(w http.ResponseWriter) {
	if d.status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", `Basic realm="cellserver", charset="UTF-8"`)
	}
	http.Error(w, d.reason, d.status)
}

func (s *site) private(serve http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if denied := s.deny(r); denied != nil {
			denied.send(w)
			return
		}
		serve(w, r)
	}
}
