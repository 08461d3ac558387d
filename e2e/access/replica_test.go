package access

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
)

func awaitLink(t *testing.T, replica *servertest.Client, field, part string) {
	t.Helper()
	servertest.Await(t, field+" has "+part, func() bool { return strings.Contains(replica.Info()[field], part) })
}

func (s *tlsServer) replicaSettings(t *testing.T) []string {
	return []string{"--tls-replication", "yes", "--tls-port", peer.NeedPort(t), "--tls-ca-cert-file", s.ca.CertFile,
		"--tls-cert-file", s.server.CertFile, "--tls-key-file", s.server.KeyFile}
}

func TestAChainOverTLSThroughRedis(t *testing.T) {
	s := startTLS(t, servertest.Epoll)
	ok(s.admin, "SET before 1")
	settings := s.replicaSettings(t)
	peer.Redis74.Serve(t, append(settings, "--repl-diskless-sync-delay", "0", "--replicaof", "127.0.0.1", s.port)...)
	awaitLink(t, s.admin, "slave0", "port="+settings[3]+",state=online")

	last := servertest.Epoll.Start(t, append(s.replicaSettings(t), "--replicaof", "127.0.0.1", settings[3])...).Dial(t)
	awaitLink(t, last, "master_link_status", "up")
	ok(s.admin, "SET after 2")
	servertest.Await(t, "the write has come", func() bool { return last.Do("MGET", "before", "after").String() == `*["1" "2"]` })
}

func TestMigrateOverTLS(t *testing.T) {
	s := startTLS(t, servertest.Epoll)
	source := servertest.Epoll.Start(t, s.replicaSettings(t)...).Dial(t)
	ok(source, "SET k v")
	assert.Contains(t, source.Do("MIGRATE", "127.0.0.1", s.port, "k", "0", "10000").Text, "IOERR")
	ok(source, "CONFIG SET tls-cluster yes")
	source.Check("+OK", "MIGRATE", "127.0.0.1", s.port, "k", "0", "10000")
	s.admin.Check(`"v"`, "GET", "k")
}

func TestWhomAReplicaTrustsAndWhatItShows(t *testing.T) {
	s := startTLS(t, servertest.Epoll)
	otherCA := issue(t, s.dir, "other", nil)
	stranger := issue(t, s.dir, "stranger", otherCA)
	replica := servertest.Epoll.Start(t, s.replicaSettings(t)...).Dial(t)
	retry := func(settings string) {
		ok(replica, "CONFIG SET "+settings)
		ok(replica, "REPLICAOF NO ONE")
		ok(replica, "REPLICAOF 127.0.0.1 "+s.port)
	}

	retry("tls-ca-cert-file " + otherCA.CertFile)
	awaitLink(t, replica, "master_link_error", "unknown authority")
	retry("tls-ca-cert-file " + s.ca.CertFile + " tls-cert-file " + stranger.CertFile + " tls-key-file " + stranger.KeyFile)
	awaitLink(t, replica, "master_link_error", " ") // the words depend on whether a read or a write meets the refusal
	assert.Zero(t, s.admin.InfoInt("sync_full"))

	assert.Contains(t, replica.Do("CONFIG", "SET", "tls-client-cert-file", s.client.CertFile).Text, "Unable to update TLS", "it has no key")
	retry("tls-client-cert-file " + s.client.CertFile + " tls-client-key-file " + s.client.KeyFile)
	awaitLink(t, replica, "master_link_status", "up")
}

func TestTheAddressThatAReplicaConnectsFrom(t *testing.T) {
	primary := servertest.Epoll.Start(t, "--protected-mode", "no")
	servertest.Epoll.Start(t, "--bind-source-addr", "127.0.0.9", "--replicaof", strings.Replace(primary.Addr.String(), ":", " ", 1))
	awaitLink(t, primary.Dial(t), "slave0", "ip=127.0.0.9,")
}
