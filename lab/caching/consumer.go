package caching

import (
	"bufio"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/redis/rueidis"
)

// consumerJob is the variable of the environment that makes "lab flashsale" a consumer.
const consumerJob = "REDGLASS_LAB_CONSUMER"

// A job is what a consumer is told.
type job struct {
	Shop      shopAddress
	Sentinels []string
	StallAt   int // after committing this many orders it stops, and says so; 0 for never
}

// A consumer is a process that takes orders from the stream to the database.
type consumer struct {
	stalled chan struct{}
	kill    func()
}

// startConsumer calls fail if the process ends without being killed.
func startConsumer(ctx context.Context, j job, fail func(error)) (*consumer, error) {
	self, selfErr := os.Executable()
	text, textErr := json.Marshal(j)
	ctx, cancel := context.WithCancel(ctx)
	cmd := exec.CommandContext(ctx, self, "flashsale")
	var complaint strings.Builder
	cmd.Env, cmd.Stderr = append(os.Environ(), consumerJob+"="+string(text)), &complaint
	_, inErr := cmd.StdinPipe() // which closes if this process dies
	output, outErr := cmd.StdoutPipe()
	err := errors.Join(selfErr, textErr, inErr, outErr)
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		cancel()
		return nil, err
	}
	stalled, ended := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		if bufio.NewScanner(output).Scan() {
			close(stalled)
		}
		if err := cmd.Wait(); ctx.Err() == nil {
			fail(fmt.Errorf("the consumer ended early (%w): %s", err, strings.TrimSpace(complaint.String())))
		}
	}()
	return &consumer{stalled, func() {
		cancel()
		<-ended
	}}, nil
}

// consume is the consumer's process. An entry is acknowledged only after its commit, so any that a dead consumer had
// stays pending, and is claimed by the next.
func consume(text string, out io.Writer) error {
	var j job
	if err := json.Unmarshal([]byte(text), &j); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer cancel()
		_, _ = io.Copy(io.Discard, os.Stdin)
	}()
	shop, err := j.Shop.open()
	if err != nil {
		return err
	}
	client, err := connectThrough(j.Sentinels)
	if err != nil {
		return err
	}
	for committed := 0; ctx.Err() == nil; {
		for _, entry := range nextOrders(ctx, client) {
			buyer := entry.FieldValues["buyer"]
			status, err := shop.decide(ctx, buyer, true)
			if err != nil {
				return err
			}
			if committed++; committed == j.StallAt {
				fmt.Fprintln(out, "stalled")
				<-ctx.Done()
			}
			if do(ctx, client, "HSET", buyersKey, buyer, status).Error() == nil {
				do(ctx, client, "XACK", ordersKey, consumerGroup, entry.ID)
			}
		}
	}
	return nil
}

// nextOrders returns those that have been pending too long, or else new ones, or after a short wait none.
func nextOrders(ctx context.Context, client rueidis.Client) []rueidis.XRangeEntry {
	me := strconv.Itoa(os.Getpid())
	if reply, _ := do(ctx, client, "XAUTOCLAIM", ordersKey, consumerGroup, me, "200", "0", "COUNT", "50").ToArray(); len(reply) > 1 {
		if claimed, _ := reply[1].AsXRange(); len(claimed) > 0 {
			return claimed
		}
	}
	read := client.B().Xreadgroup().Group(consumerGroup, me).Count(50).Block(50).Streams().Key(ordersKey).Id(">").Build()
	streams, err := client.Do(ctx, read).AsXRead()
	if err != nil && !rueidis.IsRedisNil(err) {
		sleep(ctx, 50*time.Millisecond)
	}
	return streams[ordersKey]
}

// decide is the last guard. It records one answer for a buyer, however often it is asked, and sells only what is there.
func (s *shop) decide(ctx context.Context, buyer string, sell bool) (status string, err error) {
	decide := func(tx *sql.Tx) error {
		err := tx.QueryRowContext(ctx, s.sql("SELECT status FROM @orders WHERE buyer = ?"), buyer).Scan(&status)
		if !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		if status = refused; sell {
			result, err := tx.ExecContext(ctx, s.sql("UPDATE @products SET stock = stock - 1 WHERE id = ? AND stock > 0"), product)
			if err != nil {
				return err
			}
			if n, _ := result.RowsAffected(); n == 1 { // both drivers count
				status = confirmed
			}
		}
		_, err = tx.ExecContext(ctx, s.sql("INSERT INTO @orders VALUES (?, ?)"), buyer, status)
		return err
	}
	// Of two who decide at once, the second breaks the primary key and is rolled back. Then it finds the first's answer.
	if err = s.transact(ctx, decide); err != nil {
		err = s.transact(ctx, decide)
	}
	return status, err
}
