package server

import "golang.org/x/sys/windows"

// Winsock has error numbers of its own.
const (
	errAddressInUse   = windows.WSAEADDRINUSE
	errNoSuchAddress  = windows.WSAEADDRNOTAVAIL
	errNoSuchFamily   = windows.WSAEAFNOSUPPORT
	errNoSuchProtocol = windows.WSAEPROTONOSUPPORT
)
