// Package crash tests what is left after the worst: kill -9, a power cut, a disk that
// fails, and a child that dies or hangs.
//
// A *history* is numbered writes, none of which can be lost or repeated unnoticed. An
// *image* is what a power cut could leave of a simulated disk. A server that starts from
// one must hold the history up to some write, and no less than the *floor*: the writes
// that had been promised to be safe.
//
// Flags make the random tests longer, or repeat one's choices, though not its timing:
//
//	go test ./e2e/crash -v -timeout 0 -run TestForks -forks 10000
//	go test ./e2e/crash -v -timeout 0 -run TestKills -kills 1000
//	go test ./e2e/crash -timeout 0 -run TestPowerCut -steps 300 -images 10 -seed 7
package crash
