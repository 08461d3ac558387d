package sentinel

import (
	"context"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

// A writer adds the numbers 0, 1, 2... to a set, and remembers which were acknowledged.
type writer struct {
	name   string // of the set too
	wait   bool   // a write counts only once WAIT says that a replica has it
	client *redis.Client

	acknowledged []int
	unconfirmed  int          // the primary took them, but WAIT ran out of time
	lastBegan    atomic.Int64 // Unix nanoseconds: when the latest acknowledged write was sent
}

const (
	writePause  = 2 * time.Millisecond
	waitTimeout = 100 // milliseconds
)

// run calls acknowledged with the time at which each such write was sent.
func (w *writer) run(ctx context.Context, acknowledged func(began time.Time)) {
	for n := 0; ctx.Err() == nil; n++ {
		began := time.Now()
		var copies *redis.Cmd
		_, err := w.client.Pipelined(ctx, func(p redis.Pipeliner) error {
			if p.SAdd(ctx, w.name, n); w.wait {
				copies = p.Do(ctx, "WAIT", 1, waitTimeout)
			}
			return nil
		})
		switch {
		case err != nil:
		case w.wait && copies.Val() == int64(0):
			w.unconfirmed++
		default:
			w.acknowledged = append(w.acknowledged, n)
			w.lastBegan.Store(began.UnixNano())
			acknowledged(began)
		}
		time.Sleep(writePause)
	}
}

// lost counts the acknowledged writes that the primary does not have.
func (w *writer) lost(ctx context.Context) (n int, _ error) {
	members, err := w.client.SMembersMap(ctx, w.name).Result()
	for _, number := range w.acknowledged {
		if _, kept := members[strconv.Itoa(number)]; !kept {
			n++
		}
	}
	return n, err
}
