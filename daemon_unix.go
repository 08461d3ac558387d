//go:build unix

package main

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"

	"github.com/redglass/redglass/config"
)

// A Go program cannot carry on after a fork, so "daemonize yes" runs the program
// again in a new session. The starter sends the daemon its settings, since their
// source may have been a pipe, and waits on another pipe for one report: that
// the daemon is ready, or why it is not.
const (
	daemonVariable = "REDGLASS_DAEMON" // set in the daemon's environment
	reportFD       = 3                 // the first of exec.Cmd.ExtraFiles
	readyReport    = "ready"
)

func isDaemon() bool { return os.Getenv(daemonVariable) != "" }

func startDaemon(cfg *config.Config) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	var settings bytes.Buffer
	if err := gob.NewEncoder(&settings).Encode(cfg); err != nil {
		return err
	}
	reports, daemonEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	defer reports.Close()

	daemon := exec.Command(program)
	daemon.Args = os.Args // for ps to show
	daemon.Env = append(os.Environ(), daemonVariable+"=1")
	daemon.Stdin = &settings
	daemon.ExtraFiles = []*os.File{daemonEnd}
	daemon.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err = daemon.Start()
	daemonEnd.Close()
	if err != nil {
		return err
	}

	switch report, err := io.ReadAll(reports); {
	case err != nil:
		return err
	case string(report) == readyReport:
		return nil
	case len(report) == 0:
		_ = daemon.Wait() // its state says more
		return fmt.Errorf("the daemon ended before it was ready: %v", daemon.ProcessState)
	default:
		return errors.New(string(report))
	}
}

func runDaemon() error {
	os.Unsetenv(daemonVariable) // a sentinel's scripts would inherit it
	starter := os.NewFile(reportFD, "starter")
	report := func(text string) {
		// If the starter has gone, or has had its report, there is nobody to tell.
		_, _ = starter.WriteString(text)
		starter.Close()
	}
	var cfg config.Config
	err := gob.NewDecoder(os.Stdin).Decode(&cfg)
	if err == nil {
		err = serve(&cfg, func() { report(readyReport) })
	}
	if err != nil {
		report(err.Error())
	}
	return err
}
