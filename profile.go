//go:build profile

package main

import (
	"bytes"
	"fmt"
	"os"
	"runtime/pprof"
	"time"
)

// This build is for bench/train. The benchmark kills its servers, so the profile is written in pieces.
func init() {
	go func() {
		for piece := 0; ; piece++ {
			var profile bytes.Buffer
			if err := pprof.StartCPUProfile(&profile); err != nil {
				panic(err)
			}
			time.Sleep(500 * time.Millisecond)
			pprof.StopCPUProfile()
			if err := os.WriteFile(fmt.Sprintf("%s/%d-%d.pprof", os.Getenv("PROFILES"), os.Getpid(), piece), profile.Bytes(), 0o600); err != nil {
				panic(err)
			}
		}
	}()
}
