//go:build !linux

package main

import (
	"fmt"
	"os"
)

func main() {
	fmt.Fprintln(os.Stderr, "bench runs on Linux only: it needs epoll, /proc and taskset")
	os.Exit(1)
}
