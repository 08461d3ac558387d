// Package certificate issues short-lived TLS certificates, for tests and the benchmark.
package certificate

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"
)

// A Certificate is one with its key, in memory and in files.
type Certificate struct {
	tls.Certificate
	CertFile, KeyFile string
}

// Issue writes name.crt and name.key, for some addresses. With no issuer, or the name "intermediate", it is for an authority.
func Issue(dir, name string, issuer *Certificate, addresses ...net.IP) (*Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, IPAddresses: addresses,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		BasicConstraintsValid: true, IsCA: issuer == nil || name == "intermediate",
	}
	signer := tls.Certificate{Leaf: template, PrivateKey: key}
	if issuer != nil {
		signer = issuer.Certificate
	}
	der, certErr := x509.CreateCertificate(rand.Reader, template, signer.Leaf, key.Public(), signer.PrivateKey)
	keyDER, keyErr := x509.MarshalPKCS8PrivateKey(key)
	c := &Certificate{CertFile: filepath.Join(dir, name+".crt"), KeyFile: filepath.Join(dir, name+".key")}
	if err := errors.Join(certErr, keyErr, write(c.CertFile, "CERTIFICATE", der), write(c.KeyFile, "PRIVATE KEY", keyDER)); err != nil {
		return nil, err
	}
	c.Certificate, err = tls.LoadX509KeyPair(c.CertFile, c.KeyFile)
	return c, err
}

func write(path, kind string, der []byte) error {
	return os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600)
}
