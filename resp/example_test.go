package resp_test

import (
	"fmt"

	"github.com/redglass/redglass/resp"
)

// The network cuts a pipeline wherever it likes.
func ExampleReader() {
	var r resp.Reader
	for _, packet := range []string{"*2\r\n$3\r\nGET\r\n$3\r\nc", "at\r\nSET cat 'black and white'\r\n*1"} {
		r.Feed([]byte(packet))
		for {
			args, _ := r.Next(nil, resp.Limits{MaxBulkLen: 512})
			if len(args) == 0 {
				break
			}
			fmt.Printf("%q\n", args)
		}
		r.Keep()
		fmt.Println(r.Buffered(), "bytes wait")
	}
	// Output:
	// 18 bytes wait
	// ["GET" "cat"]
	// ["SET" "cat" "black and white"]
	// 2 bytes wait
}

// The same calls write either protocol.
func ExampleWriter() {
	for _, w := range []resp.Writer{{}, {RESP3: true}} {
		w.Map(1)
		w.BulkString("cat")
		w.Null()
		fmt.Printf("%q\n", w.Swap(nil))
	}
	// Output:
	// "*2\r\n$3\r\ncat\r\n$-1\r\n"
	// "%1\r\n$3\r\ncat\r\n_\r\n"
}
