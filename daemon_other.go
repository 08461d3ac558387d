//go:build !unix

package main

import (
	"errors"

	"github.com/redglass/redglass/config"
)

func isDaemon() bool { return false }

func startDaemon(*config.Config) error {
	return errors.New("daemonize: only Unix systems have daemons")
}

func runDaemon() error { return errors.ErrUnsupported }
