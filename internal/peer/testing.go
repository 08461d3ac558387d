package peer

import (
	"os"
	"testing"
)

// Need is Path for a test. Without the release the test is skipped, except in
// CI, where it fails.
func (r Release) Need(t testing.TB, file string) string {
	t.Helper()
	path, err := r.Path(file)
	if err != nil && os.Getenv("CI") != "" {
		t.Fatal(err)
	}
	if err != nil {
		t.Skip("skipped: ", err)
	}
	return path
}

// Serve runs the release until the test ends, and returns its address.
func (r Release) Serve(t testing.TB, settings ...string) string {
	t.Helper()
	p, err := Start(t.TempDir(), append([]string{r.Need(t, "bin/redis-server")}, settings...)...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Stop)
	return p.Addr
}
