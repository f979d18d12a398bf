//go:build linux

package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

const (
	slowBytesPerSecond = 2 << 20
	// slowFor is how long a reader stays slow after the writes have ended. It then reads the rest at full speed.
	slowFor = 3 * time.Second
)

// A slowReader takes slowBytesPerSecond until it is hurried.
type slowReader struct {
	socket  net.Conn
	hurried atomic.Bool
}

func (r *slowReader) Read(into []byte) (int, error) {
	if err := r.socket.SetReadDeadline(time.Now().Add(testkit.DefaultTimeout)); err != nil {
		return 0, err
	}
	n, err := r.socket.Read(into)
	if !r.hurried.Load() {
		time.Sleep(time.Duration(n) * time.Second / slowBytesPerSecond)
	}
	return n, err
}

// slowTransfer takes a snapshot as a backup or a replica does, while writes go on. A replica must also get those.
func slowTransfer(isReplica bool, writes func(*stage) error) func(*stage) error {
	return func(s *stage) error {
		socket, err := net.Dial("tcp", s.server.Addr)
		if err != nil {
			return err
		}
		defer socket.Close()
		slow := &slowReader{socket: socket}
		reader := bufio.NewReaderSize(slow, 64<<10)
		start, mark, err := askForSnapshot(socket, reader, isReplica)
		if err != nil {
			return err
		}
		received := make(chan error, 1)
		go func() { received <- skipPast(reader, mark) }()
		err = inOrder(s, writes, pause(slowFor))
		slow.hurried.Store(true)
		if err := errors.Join(err, <-received); err != nil || !isReplica {
			return err
		}
		info, infoErr := s.client.Info("replication")
		_, ackErr := socket.Write(testkit.AppendCommand(nil, "REPLCONF", "ACK", fmt.Sprint(start)))
		_, streamErr := io.CopyN(io.Discard, reader, infoNumber(info, "master_repl_offset")-start)
		if s.isRedis {
			return infoErr // it may drop the replica, for its output limit
		}
		return errors.Join(infoErr, ackErr, streamErr)
	}
}

// askForSnapshot returns the stream's offset at the snapshot, and the mark that will end it.
func askForSnapshot(socket net.Conn, reader *bufio.Reader, isReplica bool) (offset int64, mark []byte, err error) {
	options := "REPLCONF capa eof rdb-only 1\r\n"
	if isReplica {
		options = "REPLCONF capa eof\r\n"
	}
	for _, request := range []string{options, "PSYNC ? -1\r\n", ""} {
		if _, err := io.WriteString(socket, request); err != nil {
			return 0, nil, err
		}
		var line string
		for line == "" && err == nil {
			line, err = reader.ReadString('\n')
			line = strings.TrimSpace(line)
		}
		if err != nil || line[0] == '-' {
			return 0, nil, cmp.Or(err, errors.New(line))
		}
		_, _ = fmt.Sscanf(line, "+FULLRESYNC %s %d", new(string), &offset) // the other lines do not match
		mark = []byte(strings.TrimPrefix(line, "$EOF:"))
	}
	return offset, mark, nil
}

// skipPast reads up to a mark, after which nothing comes for now.
func skipPast(reader io.Reader, mark []byte) error {
	buffer := make([]byte, len(mark)+64<<10)
	for !bytes.HasPrefix(buffer, mark) {
		n, err := reader.Read(buffer[len(mark):])
		if err != nil {
			return fmt.Errorf("the snapshot was cut short: %w", err)
		}
		copy(buffer, buffer[n:n+len(mark)])
	}
	return nil
}
