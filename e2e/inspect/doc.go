// Package inspect tests the INSPECT command, and drives its page in headless Chromium. Without
// Chromium on PATH those tests are skipped, except in CI.
//
// To look at every step of every scenario, at both widths and in both schemes:
//
//	go test ./e2e/inspect -run Page -shots /tmp/shots
package inspect
