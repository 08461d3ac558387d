package access

import (
	"net"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/certificate"
)

// issue makes a certificate for 127.0.0.1.
func issue(t *testing.T, dir, name string, issuer *certificate.Certificate) *certificate.Certificate {
	c, err := certificate.Issue(dir, name, issuer, net.IPv4(127, 0, 0, 1))
	require.NoError(t, err)
	return c
}
