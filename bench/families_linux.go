package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"

	"github.com/redglass/redglass/internal/certificate"
)

// families times the rest of the commands, and values and collections of other sizes.
func (b *bench) families(ctx context.Context) error {
	results, err := b.timeRows(ctx, trial{data: familyData(), includes: everyRow, depths: []int{featureDepth}, duration: b.duration})
	b.report.pipelined = append(b.report.pipelined, results...)
	return err
}

// conditions times a few rows with other connections and other settings.
func (b *bench) conditions(ctx context.Context) error {
	secure, err := b.tlsTrial()
	if err != nil {
		return err
	}
	trials := []trial{
		{variant: "RESP3", data: resp3Data(), resp3: true},
		secure,
		{variant: "io-threads 2", settings: []string{"--io-threads", "2"}, bothCores: true},
		{variant: "defaults with the AOF", settings: []string{"--appendonly", "yes", "--save", "3600 1 300 100 60 10000"}, duration: 2 * b.aofDuration},
		{variant: "1 connection", link: link{clients: 1}},
	}
	for _, clients := range []int{1000, mostClients} {
		trials = append(trials, trial{variant: fmt.Sprint(clients, " connections"), link: link{clients: clients}, settings: roomForClients()})
	}
	var unpipelined []speedResult
	for _, t := range trials {
		if t.data == nil {
			t.data = []dataset{named("strings")}
		}
		t.includes, t.depths, t.duration = everyRow, []int{featureDepth, 1}, max(t.duration, b.duration)
		results, err := b.timeRows(ctx, t)
		if err != nil {
			return fmt.Errorf("%s: %w", t.variant, err)
		}
		for _, result := range results {
			if result.depth == 1 {
				unpipelined = append(unpipelined, result)
			} else {
				b.report.pipelined = append(b.report.pipelined, result)
			}
		}
	}
	b.report.rates("Other conditions, with no pipelining", unpipelined)
	return nil
}

const mostClients = 10_000

func roomForClients() []string {
	return []string{"--maxclients", fmt.Sprint(mostClients + 2*connections)}
}

func (b *bench) tlsTrial() (trial, error) {
	c, err := certificate.Issue(b.dir, "server", nil, net.IPv4(127, 0, 0, 1))
	if err != nil {
		return trial{}, err
	}
	client := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "127.0.0.1", MinVersion: tls.VersionTLS13}
	client.RootCAs.AddCert(c.Leaf)
	settings := []string{"--tls-auth-clients", "no", "--tls-cert-file", c.CertFile, "--tls-key-file", c.KeyFile}
	return trial{variant: "TLS", link: link{clients: connections, tls: client}, settings: settings}, nil
}
