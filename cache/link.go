package cache

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/redis/rueidis"
)

// A link sends commands with a time limit. Each must be safe to send twice.
type link struct {
	client   rueidis.Client
	patience *patience
	failed   func(error) // is told of each failure that is not the caller's doing; may be nil
}

func newLink(client rueidis.Client, timeout time.Duration, failed func(error)) link {
	return link{client, &patience{timeout: timeout}, failed}
}

// try calls send, and once more if the connection was broken: it may have been so since long before.
func (l link) try(ctx context.Context, send func(context.Context) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	limited := l.patience.limit(ctx)
	err := send(limited)
	if err != nil && !isReply(err) && ended(limited) == nil {
		err = send(limited)
	}
	if err == nil {
		return nil
	}
	if ended := ended(ctx); ended != nil {
		return ended
	}
	if ended(limited) != nil {
		// Not the context's error, which callers would take for their own deadline.
		err = fmt.Errorf("no reply in %v: %w", l.patience.timeout, os.ErrDeadlineExceeded)
	}
	err = fmt.Errorf("cache: %w", err)
	if l.failed != nil {
		l.failed(err)
	}
	return err
}

// isReply reports whether the server sent the error, and so is there.
func isReply(err error) bool {
	_, is := errors.AsType[*rueidis.RedisError](err)
	return is
}

// ended is ctx.Err, which a socket with the same deadline may be a moment ahead of.
func ended(ctx context.Context) error {
	if deadline, has := ctx.Deadline(); has && ctx.Err() == nil && time.Until(deadline) <= 0 {
		return context.DeadlineExceeded
	}
	return ctx.Err()
}

// command makes one with a single key. To rueidis it is a write, which it does not retry until ctx ends.
func (l link) command(name, key string, args ...string) rueidis.Completed {
	return l.client.B().Arbitrary(name).Keys(key).Args(args...).Build()
}

// eval runs a script that returns a string.
func (l link) eval(ctx context.Context, script *rueidis.Lua, keys []string, args ...string) (reply string, err error) {
	err = l.try(ctx, func(ctx context.Context) (err error) {
		reply, err = script.Exec(ctx, l.client, keys, args).ToString()
		return err
	})
	return reply, err
}

// runID is Lua for scripts that must notice a failover or a restart. The ID is empty for a user who may not ask.
const runID = `
	local function runID()
		local info = tostring(redis.pcall('INFO', 'server'))
		return info:match('run_id:(%x+)') or '', info:find('_mode:cluster', 1, true)
	end`

// entryIn reads the reply to a GET. A key of another type holds nothing of ours, and the next fill replaces it.
func entryIn(result rueidis.RedisResult) (entry, error) {
	text, err := result.ToString()
	if err == nil || rueidis.IsRedisNil(err) {
		return entry(text), nil
	}
	if reply, is := rueidis.IsRedisErr(err); is && strings.HasPrefix(reply.Error(), "WRONGTYPE") {
		return "", nil
	}
	return "", err
}

func millis(d time.Duration) string { return strconv.FormatInt(max(d.Milliseconds(), 1), 10) }

// poll calls done at growing intervals, until it says so or fails.
func poll(ctx context.Context, done func() (bool, error)) error {
	for pause := time.Millisecond; ; pause = min(2*pause, 32*time.Millisecond) {
		if ok, err := done(); ok || err != nil {
			return err
		}
		if err := sleep(ctx, pause/2+rand.N(pause)); err != nil {
			return err
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// keepAlive calls renew three times in each hold. When stop returns, no call is under way. Errors are left to the
// holder, whose next step finds out if it has lost what it held.
func keepAlive(ctx context.Context, hold time.Duration, renew step) (stop func()) {
	ctx = context.WithoutCancel(ctx)
	running, cancel := context.WithCancel(ctx)
	var renewer sync.WaitGroup
	renewer.Go(func() {
		for sleep(running, hold/3) == nil {
			_ = renew(ctx)
		}
	})
	return func() {
		cancel()
		renewer.Wait()
	}
}
