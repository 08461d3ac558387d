// Package scripts tests Lua through the server's sockets. It holds only tests.
//
// Each line of testdata/*.lua is a script, which must give the same reply here as on Redis 7.4. So
// must the programs that programs_test.go makes up. The rest is about scripts that run long, and
// about keeping libraries on disk.
package scripts
