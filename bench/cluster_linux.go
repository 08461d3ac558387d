package main

import (
	"context"
	"log"
	"slices"
	"strings"
	"time"

	"github.com/redglass/redglass/internal/peer"
)

// standalone names our own program where it stands in a peer's place.
const standalone = "standalone"

// cluster compares a cluster of one node, which has every slot, with the same program outside a cluster.
func (b *bench) cluster(ctx context.Context) error {
	pair := b.oursAlone()
	if pair == nil {
		return nil
	}
	pair.servers, pair.programs, pair.clustered = []string{ours, standalone}, slices.Repeat(pair.programs, 2), true
	speeds, err := pair.timeRows(ctx, trial{data: datasets, includes: everyRow, depths: []int{64}, duration: b.duration})
	if err != nil {
		return err
	}
	sizes, err := pair.weighAll(ctx)
	if err == nil {
		b.report.cluster(pair.servers, speeds, sizes)
	}
	return err
}

func clusterSettings() ([]string, error) {
	port, err := peer.FreePort()
	return []string{"--cluster-enabled", "yes", "--cluster-port", port}, err
}

func (s *server) takeAllSlots(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, jobLimit)
	defer cancel()
	log.Print("cluster: waiting until it is up")
	text, err := s.control.ask(ctx, parseExchange("CLUSTER ADDSLOTSRANGE 0 16383 => +OK"), nap)
	for err == nil && !strings.Contains(text, "cluster_state:ok") {
		time.Sleep(linkEvery)
		text, err = s.control.ask(ctx, parseExchange("CLUSTER INFO => $~"), nap)
	}
	return err
}
