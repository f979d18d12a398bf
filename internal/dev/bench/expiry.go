//go:build linux

package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// measureExpiry adds as many keys again, which all expire at the moment when the load starts.
// If writing them takes too long, they are written again with a later end.
func (t turn) measureExpiry(server *testkit.Process, g *generator, l load) (figures, error) {
	for allowedPerKey := 6 * time.Microsecond; allowedPerKey < 50*time.Microsecond; allowedPerKey *= 2 {
		end := time.Now().Add(time.Duration(t.keys)*allowedPerKey + slice)
		doomed, last := newRequest(fmt.Sprint("SET {key} value PXAT ", end.UnixMilli()), "+OK\r\n"), t.keys
		if err := prepare(g, doomed, func() int { last++; return last }, t.keys); err != nil {
			return figures{}, err
		}
		if time.Now().Before(end) {
			time.Sleep(time.Until(end))
			return t.measureRequests(server, g, l)
		}
	}
	return figures{}, errors.New("the keys expired before they were all written")
}
