package secure

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"

	"github.com/redglass/redglass/config"
)

// LoadClient returns the configuration for connecting to other servers. As in Redis, it trusts any
// certificate that the authorities issued, whatever name is in it: nodes are known by their addresses.
func LoadClient(cfg *config.Config, read ReadFunc) (*tls.Config, error) {
	cfg = new(*cfg)
	t := &cfg.TLS
	if t.CACertFile == "" && t.CACertDir == "" {
		return nil, errors.New("to check other servers' certificates, set tls-ca-cert-file or tls-ca-cert-dir")
	}
	if t.ClientCertFile != "" {
		t.CertFile, t.KeyFile, t.KeyFilePass = t.ClientCertFile, t.ClientKeyFile, t.ClientKeyFilePass
	}
	c, err := Load(cfg, read)
	switch {
	case err != nil && t.ClientCertFile != "":
		return nil, fmt.Errorf("with tls-client-cert-file and tls-client-key-file in place of the server's: %w", err)
	case err != nil:
		return nil, err
	}
	c.InsecureSkipVerify = true // VerifyConnection does all but the name
	c.VerifyConnection = func(state tls.ConnectionState) error {
		options := x509.VerifyOptions{Roots: c.ClientCAs, Intermediates: x509.NewCertPool()}
		for _, issuer := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(issuer)
		}
		_, err := state.PeerCertificates[0].Verify(options)
		return err
	}
	return c, nil
}
