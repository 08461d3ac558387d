package hyperloglog_test

import (
	"fmt"

	"github.com/redglass/redglass/hyperloglog"
)

func Example() {
	const maxSparse = 3000
	visit := func(first, last int) hyperloglog.Sketch {
		s := hyperloglog.New(nil)
		for user := first; user <= last; user++ {
			s, _, _ = s.Add(fmt.Append(nil, "user:", user), maxSparse)
		}
		count, _ := s.Count()
		fmt.Println(count, "visitors in", len(s), "bytes")
		return s
	}
	var week hyperloglog.Union
	for _, day := range []hyperloglog.Sketch{visit(1, 100), visit(1, 60_000), visit(40_001, 100_000)} {
		_ = week.Add(day)
	}
	fmt.Println(week.Count(), "in all")
	// Output:
	// 100 visitors in 283 bytes
	// 59516 visitors in 12304 bytes
	// 59801 visitors in 12304 bytes
	// 99471 in all
}
