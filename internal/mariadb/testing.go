package mariadb

import (
	"errors"
	"os"
	"testing"
)

// Serve runs a server until the test ends, and returns its DSN. Without MariaDB the test is skipped, except in CI,
// where it fails.
func Serve(t testing.TB) string {
	t.Helper()
	s, err := Start(t.Context())
	if errors.Is(err, ErrMissing) && os.Getenv("CI") == "" {
		t.Skip("skipped: ", err)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Stop)
	return s.DSN
}
