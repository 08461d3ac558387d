package access

import (
	"crypto/tls"
	"crypto/x509"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/certificate"
	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
)

// A tlsServer has a plain port too, which admin is on.
type tlsServer struct {
	t                  *testing.T
	admin              *servertest.Client
	dir, port          string
	ca, server, client *certificate.Certificate
}

func startTLS(t *testing.T, tr servertest.Transport, settings ...string) *tlsServer {
	s := &tlsServer{t: t, dir: t.TempDir(), port: peer.NeedPort(t)}
	s.ca = issue(t, s.dir, "ca", nil)
	s.server, s.client = issue(t, s.dir, "server", s.ca), issue(t, s.dir, "client", s.ca)
	s.admin = tr.Start(t, append([]string{"--dir", s.dir, "--bind", "127.0.0.1", "--tls-port", s.port,
		"--tls-cert-file", "server.crt", "--tls-key-file", "server.key", "--tls-ca-cert-file", "ca.crt"}, settings...)...).Dial(t)
	servertest.Await(t, "it is ready", func() bool { return s.admin.Do("PING").Text == "PONG" })
	return s
}

// as returns the settings of a client that shows a certificate, whoever issued it, or none.
func (s *tlsServer) as(who *certificate.Certificate) *tls.Config {
	c := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "127.0.0.1"}
	c.RootCAs.AddCert(s.ca.Leaf)
	if who != nil {
		c.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &who.Certificate, nil }
	}
	return c
}

func (s *tlsServer) dial(c *tls.Config) *servertest.Client {
	return servertest.NewClient(s.t, tls.Client(servertest.Dial(s.t, "tcp", local(s.port)).Conn, c))
}

func (s *tlsServer) admits(config *tls.Config) bool {
	c := s.dial(config)
	defer c.Conn.Close()
	_ = c.TryWrite("PING\r\n") // the read fails too
	reply, _ := c.TryRead()
	return reply.Text == "PONG"
}

func (s *tlsServer) awaitClients(n int) {
	servertest.Await(s.t, "the clients are counted", func() bool { return s.admin.InfoInt("connected_clients") == n })
}

func TestTLSBesidePlainConnections(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		s := startTLS(t, tr)
		assert.Equal(t, tr.Start(t).Dial(t).Info()["multiplexing_api"], s.admin.Info()["multiplexing_api"])

		secure := s.dial(s.as(s.client))
		secure.Check(`*["subscribe" "news" :1]`, "SUBSCRIBE", "news")
		s.admin.Check(":1", "PUBLISH", "news", "hello")
		secure.Expect(`*["message" "news" "hello"]`)
		secure.Check("+OK", "QUIT")
		secure.ExpectClosed()

		client := redis.NewClient(&redis.Options{Addr: local(s.port), TLSConfig: s.as(s.client)})
		defer client.Close()
		large := strings.Repeat("0123456789", 100_000)
		require.NoError(t, client.Set(t.Context(), "large", large, 0).Err())
		var workers sync.WaitGroup
		for range 4 {
			workers.Go(func() {
				for range 100 {
					assert.NoError(t, client.Incr(t.Context(), "n").Err())
				}
				assert.True(t, client.Get(t.Context(), "large").Val() == large)
			})
		}
		for range 100 {
			s.admin.Do("INCR", "n")
		}
		workers.Wait()
		s.admin.Check(`"500"`, "GET", "n")
	})
}

func TestALongScriptCanBeKilledFromEitherPort(t *testing.T) {
	s := startTLS(t, servertest.Epoll, "--busy-reply-threshold", "1")
	secure := s.dial(s.as(s.client))
	for runner, killer := range map[*servertest.Client]*servertest.Client{secure: s.admin, s.admin: secure} {
		runner.Write(servertest.Encode("EVAL", "while true do end", "0") + "ECHO after\r\n")
		servertest.Await(t, "it is busy", func() bool { return strings.HasPrefix(killer.Do("PING").Text, "BUSY") })
		ok(killer, "SCRIPT KILL")
		assert.Contains(t, runner.Read().Text, "killed")
		runner.Expect(`"after"`)
	}
}

func TestRedisCLIOverTLS(t *testing.T) {
	s := startTLS(t, servertest.Epoll)
	out, err := exec.Command(peer.Redis74.Need(t, "bin/redis-cli"), "-h", "127.0.0.1", "-p", s.port,
		"--tls", "--cacert", s.ca.CertFile, "--cert", s.client.CertFile, "--key", s.client.KeyFile, "PING").CombinedOutput()
	require.NoError(t, err, "%s", out)
	assert.Equal(t, "PONG\n", string(out))
}

func TestClientCertificates(t *testing.T) {
	s := startTLS(t, servertest.Epoll)
	otherCA := issue(t, s.dir, "other", nil)
	stranger := issue(t, s.dir, "stranger", otherCA)
	admitted := func() []bool { return []bool{s.admits(s.as(s.client)), s.admits(s.as(nil)), s.admits(s.as(stranger))} }
	assert.Equal(t, []bool{true, false, false}, admitted())
	ok(s.admin, "CONFIG SET tls-auth-clients optional")
	assert.Equal(t, []bool{true, true, false}, admitted())
	ok(s.admin, "CONFIG SET tls-auth-clients no")
	assert.Equal(t, []bool{true, true, true}, admitted())

	// Only a hashed name counts in a directory. A session does not outlast the trust that it began with.
	ok(s.admin, "CONFIG SET tls-auth-clients yes")
	resuming := s.as(s.client)
	resuming.ClientSessionCache = tls.NewLRUClientSessionCache(1)
	require.True(t, s.admits(resuming))
	writeFile(t, s.dir, "0123abcd.0", readFile(t, otherCA.CertFile))
	s.admin.Check("+OK", "CONFIG", "SET", "tls-ca-cert-dir", ".", "tls-ca-cert-file", "")
	assert.Equal(t, []bool{false, false, true}, admitted())
	assert.False(t, s.admits(resuming))
}

func TestProtocolsAndCiphers(t *testing.T) {
	s := startTLS(t, servertest.Epoll)
	admits := func(version uint16, ciphers ...uint16) bool {
		c := s.as(s.client)
		c.MinVersion, c.MaxVersion, c.CipherSuites = version, version, ciphers
		return s.admits(c)
	}
	assert.Equal(t, []bool{false, true, true}, []bool{admits(tls.VersionTLS11), admits(tls.VersionTLS12), admits(tls.VersionTLS13)})
	ok(s.admin, "CONFIG SET tls-protocols TLSv1.3")
	assert.False(t, admits(tls.VersionTLS12))
	ok(s.admin, "CONFIG SET tls-protocols TLSv1.2 tls-ciphers HIGH:!AES128")
	assert.False(t, admits(tls.VersionTLS13))
	assert.False(t, admits(tls.VersionTLS12, tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256))
	assert.True(t, admits(tls.VersionTLS12, tls.TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384))
}

func TestBadTLSSettingsChangeNothing(t *testing.T) {
	s := startTLS(t, servertest.Epoll)
	for _, bad := range [][2]string{
		{"tls-cert-file", "missing"}, {"tls-cert-file", "."}, {"tls-key-file", "client.key"}, {"tls-ca-cert-file", ""}, {"tls-ca-cert-file", "ca.key"},
		{"tls-protocols", "SSLv3"}, {"tls-protocols", "TLSv1.1 TLSv1.3"}, {"tls-ciphers", "RC4"}, {"tls-ciphersuites", "TLS_AES_256_GCM_SHA384"},
	} {
		s.admin.Check("-ERR CONFIG SET failed (possibly related to argument '"+bad[0]+"') - Unable to update TLS configuration. Check server logs.",
			"CONFIG", "SET", bad[0], bad[1])
	}
	assert.True(t, s.admits(s.as(s.client)))
}

func TestRenewingTheCertificateAndMovingThePort(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		s := startTLS(t, tr)
		older, oldPort := s.dial(s.as(s.client)), s.port
		renewed := issue(t, s.dir, "server", s.ca)
		ok(older, "CONFIG SET tls-cert-file server.crt")
		newer := s.dial(s.as(s.client))
		newer.Check("+PONG", "PING")
		assert.True(t, renewed.Leaf.Equal(newer.Conn.(*tls.Conn).ConnectionState().PeerCertificates[0]))

		s.port = peer.NeedPort(t)
		ok(older, "CONFIG SET tls-port "+s.port+" port "+oldPort)
		assert.True(t, s.admits(s.as(s.client)))
		servertest.Dial(t, "tcp", local(oldPort)).Check("+PONG", "PING")
	})
}

func TestTheIntermediateCertificateMayBeWithTheAuthorities(t *testing.T) {
	s := startTLS(t, servertest.Epoll)
	intermediate := issue(t, s.dir, "intermediate", s.ca)
	issue(t, s.dir, "server", intermediate)
	writeFile(t, s.dir, "both.crt", readFile(t, s.ca.CertFile)+readFile(t, intermediate.CertFile))
	ok(s.admin, "CONFIG SET tls-ca-cert-file both.crt")
	assert.True(t, s.admits(s.as(s.client)))
}

func TestEncryptedKeys(t *testing.T) {
	if _, err := exec.LookPath("openssl"); err != nil {
		t.Skip("needs openssl")
	}
	s := startTLS(t, servertest.Epoll)
	for _, tool := range []string{"pkey", "ec"} { // PKCS #8, and the older form
		out, err := exec.Command("openssl", tool, "-in", s.server.KeyFile, "-out", filepath.Join(s.dir, tool), "-aes256", "-passout", "pass:sesame").CombinedOutput()
		require.NoError(t, err, "%s", out)
		assert.Contains(t, s.admin.Do("CONFIG", "SET", "tls-key-file", tool, "tls-key-file-pass", "barley").Text, "Unable to update TLS")
		ok(s.admin, "CONFIG SET tls-key-file-pass sesame tls-key-file "+tool)
		assert.True(t, s.admits(s.as(s.client)))
	}
}

// Within and past the limit: TLS clients that wait to be told of a refusal
func TestHandshakesThatStallOrFail(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		s := startTLS(t, tr, "--maxclients", "3")
		plain := servertest.Dial(t, "tcp", local(s.port))
		plain.Write("SET k v\r\n")
		plain.ExpectClosed()
		s.admin.Check(":0", "DBSIZE")

		stalled := servertest.Dial(t, "tcp", local(s.port))
		stalled.Write("\x16\x03\x01") // the start of a handshake
		s.awaitClients(2)
		s.dial(s.as(s.client)).Check("+PONG", "PING")
		s.dial(s.as(s.client)).Expect("-ERR max number of clients reached")

		// Only so many of those that are turned away may wait to be told.
		for i := range 17 {
			stalled := servertest.Dial(t, "tcp", local(s.port))
			servertest.Await(t, "it is turned away", func() bool { return s.admin.InfoInt("rejected_connections") == 2+i })
			if i == 16 {
				stalled.ExpectClosed()
			}
		}
		stalled.Conn.Close()
		s.awaitClients(2)
		assert.True(t, s.admits(s.as(s.client)))
	})
}
