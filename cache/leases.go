package cache

import (
	"context"
	"crypto/rand"
	"strings"

	"github.com/redis/rueidis"
)

// Leases is the default strategy, after Nishtala and others, "Scaling Memcache at Facebook" (2013).
//
// A reader who misses leaves a token in the key, its *lease*, and may fill the key only if that is still there. A
// write deletes the key, and the lease with it, so a load from before the write is never stored. Other readers find
// the lease and wait for the value, so there is no stampede. A read that begins after Write has returned nil sees that
// write.
//
// Beyond the paper, a writer announces itself before it updates the database, and whatever is cached until it has
// finished expires within Options.Hold. That is how long a writer that dies can leave a value stale.
type Leases struct{}

func (Leases) read(ctx context.Context, s *store, key string) (entry, error) {
	return s.readThrough(ctx, key, (*store).fillLeased)
}

func (Leases) write(ctx context.Context, s *store, key string, update step) error {
	w := s.announce(ctx, key)
	return w.updateThen(ctx, update, w.leave)
}

// The KEYS are those of keysOf.
var (
	// ARGV: the token, Hold, and the token of an earlier try. Returns what the key holds, or else "granted" and a
	// deadline for the fill, which is 0 unless there are writers.
	leaseScript = rueidis.NewLuaScript(`
		local held = redis.pcall('GET', KEYS[1])
		if type(held) == 'string' and held ~= ARGV[3] then
			local tag = held:sub(1, 1)
			if tag == '=' or held == '-' or tag == '?' and redis.call('PTTL', KEYS[1]) >= 0 then return held end
		end
		redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
		if redis.call('EXISTS', KEYS[2]) == 0 then return 'granted 0' end
		return string.format('granted %.0f', redis.call('PEXPIRETIME', KEYS[1]))`)

	// ARGV: what the key must hold, the new entry, its life, and a deadline if positive.
	swapScript = rueidis.NewLuaScript(`
		if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 'no' end
		if ARGV[3] == '' then redis.call('DEL', KEYS[1]) return 'yes' end
		redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3])
		if tonumber(ARGV[4]) > 0 then redis.call('PEXPIREAT', KEYS[1], ARGV[4], 'LT') end
		return 'yes'`)
)

// fillLeased waits for the lease, or for its holder's value.
func (s *store) fillLeased(ctx context.Context, key string) (e entry, err error) {
	err = poll(ctx, func() (_ bool, err error) {
		e, err = s.fillIfFree(ctx, key)
		return e.answers(), err
	})
	return e, err
}

// fillIfFree returns the lease of another, if that is what the key holds.
func (s *store) fillIfFree(ctx context.Context, key string) (entry, error) {
	lease, reply, err := s.askForLease(ctx, key)
	if err != nil {
		return s.loadUncached(ctx, key)
	}
	deadline, granted := strings.CutPrefix(reply, "granted ")
	if !granted {
		return entry(reply), nil
	}
	stop := lease.renew(ctx, s.Hold)
	e, err := s.load(ctx, key)
	stop()
	// If the fill is refused the value is still right for these readers, who began before it was loaded.
	if err != nil || s.swap(ctx, key, entry(lease.token), e, deadline) != nil {
		_ = lease.Unlock(ctx) // or it expires
	}
	return e, err
}

// askForLease goes on if ctx ends: to give up half way could leave the lease taken, with nobody to release it.
func (s *store) askForLease(ctx context.Context, key string) (lease *Lock, reply string, err error) {
	lease = &Lock{link: s.link, key: s.keyOf(key)}
	err = s.try(context.WithoutCancel(ctx), func(ctx context.Context) (err error) {
		// Each try has its own token, or the first could arrive late and bring back a lease that a write has voided.
		earlier := lease.token
		lease.token = leaseTag + rand.Text()
		reply, err = leaseScript.Exec(ctx, s.client, s.keysOf(key), []string{lease.token, millis(s.Hold), earlier}).ToString()
		return err
	})
	return lease, reply, err
}

// swap stores e if the key still holds old.
func (s *store) swap(ctx context.Context, key string, old, e entry, deadline string) error {
	_, err := s.eval(ctx, swapScript, s.keysOf(key), string(old), string(e), s.lifeOf(e), deadline)
	return err
}
