package resp_test

import (
	"fmt"
	"log"

	"github.com/cellserver/cellserver/resp"
)

// Requests may arrive in any pieces. What Parse does not take is passed again, with more.
func ExampleParser() {
	var parser resp.Parser
	var input []byte
	for _, piece := range []string{"*2\r\n$3\r\nGET\r\n$4\r\nna", "me\r\nECHO \"two words\"\r\n"} {
		input = append(input, piece...)
		for {
			args, size, err := parser.Parse(nil, input)
			if err != nil {
				log.Fatal(err)
			}
			if size == 0 {
				break
			}
			fmt.Printf("%q\n", args)
			input = input[size:]
		}
	}
	// Output:
	// ["GET" "name"]
	// ["ECHO" "two words"]
}

// The same calls serve both versions of the protocol.
func ExampleWriter() {
	for _, w := range []resp.Writer{{}, {RESP3: true}} {
		w.Map(1)
		w.BulkString("allowed")
		w.Bool(true)
		fmt.Printf("%q\n", w.Buf)
	}
	// Output:
	// "*2\r\n$7\r\nallowed\r\n:1\r\n"
	// "%1\r\n$7\r\nallowed\r\n#t\r\n"
}
