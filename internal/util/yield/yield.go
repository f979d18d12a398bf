// Package yield lets long work share a core with requests.
package yield

import "os"

// ToNetwork returns once the runtime has looked for sockets that are ready. It does that only when it has
// nothing to run, so runtime.Gosched is not enough, and on an idle server a sleep takes a millisecond.
func ToNetwork() {
	reader, writer, err := os.Pipe()
	if err != nil {
		return // the runtime still looks every 10 ms
	}
	defer reader.Close()
	go writer.Close()
	_, _ = reader.Read(make([]byte, 1)) // the end of the pipe is news of the same kind
}
