package peer

import (
	"context"
	"flag"
	"log"
	"os"
	"strconv"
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

// NeedPort is FreePort for a test.
func NeedPort(t testing.TB) string {
	t.Helper()
	port, err := FreePort()
	if err != nil {
		t.Fatal(err)
	}
	return port
}

// RunTests is the TestMain of tests that run Redglass as a process, and so mostly wait. It sets the
// program's path, and runs so many at once unless the command line says otherwise.
func RunTests(m *testing.M, program *string, atOnce int) {
	_ = flag.Set("test.parallel", strconv.Itoa(atOnce))
	dir, err := os.MkdirTemp("", "redglass-test")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	if *program, err = Build(context.Background(), dir); err != nil {
		log.Panic(err)
	}
	m.Run()
}
