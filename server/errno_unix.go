//go:build unix

package server

import "syscall"

const (
	errAddressInUse   = syscall.EADDRINUSE
	errNoSuchAddress  = syscall.EADDRNOTAVAIL
	errNoSuchFamily   = syscall.EAFNOSUPPORT
	errNoSuchProtocol = syscall.EPROTONOSUPPORT
)
