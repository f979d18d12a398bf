package server_test

import (
	"bufio"
	"net"
	"testing"

	"github.com/cellserver/cellserver/celltest"
	"github.com/cellserver/cellserver/internal/dev/bench/traffic"
)

// BenchmarkOneAtATime times a decision and its client over loopback. It puts the way from a socket to the engine in cmd/cellserver/default.pgo.
func BenchmarkOneAtATime(b *testing.B) {
	conn, err := net.Dial("tcp", celltest.Run(b).Addr())
	if err != nil {
		b.Fatal(err)
	}
	defer conn.Close()
	template := traffic.NewTemplate([]string{"CL.THROTTLE", traffic.KeyWord, "999999", "1", "600"}, nil)
	replies := bufio.NewReader(conn)
	var request []byte
	for key := 0; b.Loop(); key++ {
		request = template.Append(request[:0], key%100_000)
		_, err := conn.Write(request)
		for line := 0; line < 6 && err == nil; line++ {
			_, err = replies.ReadSlice('\n')
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}
