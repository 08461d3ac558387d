package secure

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCipherListsMeanWhatTheyDoInOpenSSL(t *testing.T) {
	if _, err := exec.LookPath("openssl"); err != nil {
		t.Skip("needs openssl")
	}
	lists := []string{"HIGH:!aNULL:!MD5", "DEFAULT:-AES:AES256", "DEFAULT:!AES:AES256", "ECDHE+AESGCM:EECDH+CHACHA20:!ECDSA", "aRSA:+SHA:@STRENGTH",
		"DHE-RSA-AES128-GCM-SHA256,ECDHE-RSA-AES128-GCM-SHA256"}
	groups := emptyGroups
	for _, names := range ciphers() {
		groups += " " + names
	}
	for _, group := range slices.Compact(slices.Sorted(strings.FieldsSeq(groups))) {
		if group != "DEFAULT" { // which must come first
			lists = append(lists, "ALL:!"+group)
		}
	}
	for _, list := range lists {
		out, _ := exec.Command("openssl", "ciphers", list).Output() // it fails if none is left
		theirs := strings.Split(strings.TrimSpace(string(out)), ":")
		var want []uint16
		for id, names := range ciphers() {
			if slices.Contains(theirs, strings.Fields(names)[0]) {
				want = append(want, id)
			}
		}
		got, err := parseCiphers(list)
		assert.ElementsMatch(t, want, got, list)
		assert.Equal(t, want == nil, err != nil, list)
	}
}

func TestWhatCannotBeKeptToIsRefused(t *testing.T) {
	for _, list := range []string{"DEFAULT:@SECLEVEL=3", "SUITEB128", "HIGH:!aes128", "AES256-SHA"} {
		_, err := parseCiphers(list)
		require.Error(t, err, list)
	}
	require.NoError(t, checkCipherSuites("TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256:TLS_AES_128_GCM_SHA256"))
	require.ErrorContains(t, checkCipherSuites("TLS_AES_256_GCM_SHA384:TLS_AES_128_GCM_SHA256"), "CHACHA20")
}
