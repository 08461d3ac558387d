package server

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"

	"github.com/redglass/redglass/server/eventloop"
	"github.com/redglass/redglass/server/secure"
)

// A dialFunc connects to another server. Any goroutine may call it.
type dialFunc = func(ctx context.Context, address string) (net.Conn, error)

// dialer returns a dialFunc with the settings of now. Its error is that TLS cannot be set up.
func (s *Server) dialer(withTLS bool) (_ dialFunc, err error) {
	if withTLS && s.clientTLS == nil {
		if s.clientTLS, err = secure.LoadClient(s.config, readSmallFile); err != nil {
			return nil, err
		}
	}
	source, settings := s.config.BindSource, s.clientTLS
	return func(ctx context.Context, address string) (_ net.Conn, err error) {
		var plain net.Dialer
		if source != "" {
			if plain.LocalAddr, err = net.ResolveTCPAddr("tcp", net.JoinHostPort(source, "0")); err != nil {
				return nil, fmt.Errorf("bind-source-addr: %w", err)
			}
		}
		conn, err := plain.DialContext(ctx, "tcp", address)
		if err != nil || !withTLS {
			return conn, err
		}
		named := settings.Clone()
		named.ServerName, _, _ = net.SplitHostPort(address)
		secured := eventloop.Secure(conn, tls.Client, named)
		if err := secured.HandshakeContext(ctx); err != nil {
			conn.Close()
			return nil, err
		}
		return secured, nil
	}, nil
}

// dialTarget is for MIGRATE, which holds up the loop meanwhile.
func (s *Server) dialTarget(ctx context.Context, address string) (net.Conn, error) {
	dial, err := s.dialer(s.config.Cluster.TLS)
	if err != nil {
		return nil, err
	}
	return dial(ctx, address)
}
