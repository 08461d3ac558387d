// Package secure turns the tls- settings, which were made for OpenSSL, into a tls.Config. Its
// counterpart is the first part of tls.c in Redis 7.4.
//
// The result may allow less than the settings ask for, since Go lacks some old ciphers, but never
// more. A setting that cannot be kept to is an error.
package secure

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/redglass/redglass/config"
)

// A ReadFunc reads a file.
type ReadFunc func(path string) ([]byte, error)

// Load reads the certificates and the key, and returns the configuration of a server.
func Load(cfg *config.Config, read ReadFunc) (*tls.Config, error) {
	t := cfg.TLS
	c := &tls.Config{SessionTicketsDisabled: !t.SessionCaching, ClientAuth: map[string]tls.ClientAuthType{
		"no": tls.NoClientCert, "optional": tls.VerifyClientCertIfGiven, "yes": tls.RequireAndVerifyClientCert,
	}[t.AuthClients]}

	certificate, err := loadCertificate(cfg, read)
	if err != nil {
		return nil, err
	}
	if c.ClientCAs, err = loadAuthorities(cfg, read); err != nil {
		return nil, err
	}
	c.Certificates = []tls.Certificate{withIssuer(certificate, c.ClientCAs)}
	if c.MinVersion, c.MaxVersion, err = parseProtocols(t.Protocols); err != nil {
		return nil, fmt.Errorf("tls-protocols: %w", err)
	}
	if c.MinVersion < tls.VersionTLS13 {
		if c.CipherSuites, err = parseCiphers(t.Ciphers); err != nil {
			return nil, fmt.Errorf("tls-ciphers: %w", err)
		}
	}
	if c.MaxVersion == tls.VersionTLS13 {
		if err := checkCipherSuites(t.CipherSuites); err != nil {
			return nil, fmt.Errorf("tls-ciphersuites: %w", err)
		}
	}
	return c, nil
}

func loadCertificate(cfg *config.Config, read ReadFunc) (pair tls.Certificate, _ error) {
	if cfg.TLS.CertFile == "" || cfg.TLS.KeyFile == "" {
		return pair, errors.New("TLS needs tls-cert-file and tls-key-file")
	}
	chain, err := read(cfg.Path(cfg.TLS.CertFile))
	if err != nil {
		return pair, fmt.Errorf("tls-cert-file: %w", err)
	}
	key, err := read(cfg.Path(cfg.TLS.KeyFile))
	if err == nil {
		key, err = decryptKey(key, cfg.TLS.KeyFilePass)
	}
	if err != nil {
		return pair, fmt.Errorf("tls-key-file: %w", err)
	}
	if pair, err = tls.X509KeyPair(chain, key); err != nil {
		return pair, fmt.Errorf("tls-cert-file and tls-key-file: %w", err)
	}
	return pair, nil
}

// withIssuer completes a lone certificate from the authorities, as OpenSSL does. Setups that keep
// the intermediate one there rely on it.
func withIssuer(pair tls.Certificate, authorities *x509.CertPool) tls.Certificate {
	chains, _ := pair.Leaf.Verify(x509.VerifyOptions{Roots: authorities}) // none, if they did not issue it
	if len(pair.Certificate) == 1 && len(chains) > 0 {
		for _, issuer := range chains[0][1:] {
			pair.Certificate = append(pair.Certificate, issuer.Raw)
		}
	}
	return pair
}

// loadAuthorities never returns a nil pool, which would mean all that the system trusts.
func loadAuthorities(cfg *config.Config, read ReadFunc) (*x509.CertPool, error) {
	var paths []string
	if cfg.TLS.CACertDir != "" {
		// OpenSSL looks a certificate up by the hash of its subject, and so trusts no other file there.
		dir, isHash := cfg.Path(cfg.TLS.CACertDir), regexp.MustCompile(`^[0-9a-f]{8}\.\d+$`)
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, fmt.Errorf("tls-ca-cert-dir: %w", err)
		}
		for _, entry := range entries {
			if isHash.MatchString(entry.Name()) {
				paths = append(paths, filepath.Join(dir, entry.Name()))
			}
		}
	}
	if cfg.TLS.CACertFile != "" {
		paths = append(paths, cfg.Path(cfg.TLS.CACertFile))
	}
	if len(paths) == 0 && cfg.TLS.AuthClients != "no" {
		return nil, errors.New("to check clients' certificates, set tls-ca-cert-file, or a tls-ca-cert-dir that `openssl rehash` " +
			"has been run on; or set tls-auth-clients no")
	}
	pool := x509.NewCertPool()
	for _, path := range paths {
		text, err := read(path)
		if err == nil && !pool.AppendCertsFromPEM(text) {
			err = fmt.Errorf("%s holds no certificate in PEM", path)
		}
		if err != nil {
			return nil, fmt.Errorf("tls-ca-cert-file or tls-ca-cert-dir: %w", err)
		}
	}
	return pool, nil
}

func parseProtocols(text string) (lowest, highest uint16, _ error) {
	known := map[string]uint16{"tlsv1": tls.VersionTLS10, "tlsv1.1": tls.VersionTLS11, "tlsv1.2": tls.VersionTLS12, "tlsv1.3": tls.VersionTLS13}
	var versions []uint16
	for name := range strings.FieldsSeq(strings.ToLower(text)) {
		if known[name] == 0 {
			return 0, 0, errors.New("use any of TLSv1, TLSv1.1, TLSv1.2 and TLSv1.3")
		}
		versions = append(versions, known[name])
	}
	if len(versions) == 0 {
		return tls.VersionTLS12, tls.VersionTLS13, nil
	}
	lowest, highest = slices.Min(versions), slices.Max(versions)
	for v := lowest; v < highest; v++ {
		if !slices.Contains(versions, v) {
			return 0, 0, fmt.Errorf("%s cannot be left out between two versions that are allowed", tls.VersionName(v))
		}
	}
	return lowest, highest, nil
}
