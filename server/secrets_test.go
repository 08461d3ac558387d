package server

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// The secrets are the words with a star.
func TestWhichArgumentsAreSecret(t *testing.T) {
	for _, c := range []struct {
		name, request string
		failed        bool
	}{
		{"get", "GET auth", false},
		{"hello", "HELLO 3 SETNAME me AUTH *user *password", false},
		{"migrate", "MIGRATE host 1 key 0 5 AUTH *password KEYS a", false},
		{"migrate", "MIGRATE host 1 key 0 5 auth2 *user *password COPY", false},
		{"migrate", "MIGRATE host 1 key 0 5 AUTH *user *password", true},
		{"config|set", "CONFIG SET hz 10 RequirePass *password", false},
		{"config|set", "CONFIG SET hz *10 mastrauth *password", true},
	} {
		args := bytes.Fields([]byte(strings.ReplaceAll(c.request, "*", "")))
		for i, word := range strings.Fields(c.request) {
			assert.Equal(t, word[0] == '*', isSecret(c.name, args, i, c.failed), "%s of %s", word, c.request)
		}
	}
}
