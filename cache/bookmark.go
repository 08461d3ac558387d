package cache

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/redis/rueidis"
)

// A bookmark is a follower's position in the log. It is kept in the cache, and saved after the changes that it covers.
// A replica has all that its primary did up to some moment, so a failover that loses changes takes the bookmark back to
// before them. There are two ways for that to go wrong:
//
//   - The changes go to the old primary, and the bookmark to the new. So it is saved only on the server that it was
//     read from.
//   - In a cluster, the changes were on another shard. So it is saved with the cluster's epoch, which each failover
//     raises, and is void in any other.
type bookmark struct {
	s             *store
	lock          *Lock
	server, epoch string

	mutex sync.Mutex
	saved string // the epoch and the position
}

var errOvertaken = errors.New("cache: another follower has taken over, or the cache has failed over")

// Both are empty for a user who may not ask.
const serverAndEpoch = runID + `
	local server, inCluster = runID()
	local epoch = inCluster and tostring(redis.pcall('CLUSTER', 'INFO')):match('current_epoch:%d+%s') or ''`

var (
	openScript = rueidis.NewLuaScript(serverAndEpoch + `
		return server .. '|' .. epoch .. '|' .. (redis.call('GET', KEYS[1]) or '')`)

	// KEYS: the bookmark and the lock. ARGV: the token, the old bookmark, the new one, Hold, and the server and epoch.
	// Either key may have been evicted or flushed, which loses no change. The bookmark is first deleted, as a script
	// that has begun to write is not refused for lack of memory.
	saveScript = rueidis.NewLuaScript(serverAndEpoch + `
		local saved, owner = redis.call('GET', KEYS[1]), redis.call('GET', KEYS[2])
		if server .. epoch ~= ARGV[5] or owner and owner ~= ARGV[1] then return 'no' end
		if saved and saved ~= ARGV[2] and saved ~= ARGV[3] then return 'no' end
		redis.call('DEL', KEYS[1])
		redis.call('SET', KEYS[1], ARGV[3])
		redis.call('SET', KEYS[2], ARGV[1], 'PX', ARGV[4])
		return 'yes'`)
)

// openBookmark is for the holder of the followers' lock.
func (s *store) openBookmark(ctx context.Context, lock *Lock) (*bookmark, error) {
	reply, err := s.eval(ctx, openScript, []string{s.own("position")})
	if err != nil {
		return nil, err
	}
	parts := strings.SplitN(reply, "|", 3)
	return &bookmark{s: s, lock: lock, server: parts[0], epoch: parts[1], saved: parts[2]}, nil
}

// position returns "" if there is none to go on from.
func (b *bookmark) position() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if position, current := strings.CutPrefix(b.saved, b.epoch); current {
		return position
	}
	return ""
}

// save moves the bookmark on, or with "" only checks it.
func (b *bookmark) save(ctx context.Context, position string) error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	next := b.saved
	if position != "" {
		next = b.epoch + position
	}
	reply, err := b.s.eval(ctx, saveScript, []string{b.s.own("position"), b.lock.key}, b.lock.token, b.saved, next, millis(b.s.Hold), b.server+b.epoch)
	if reply != "yes" {
		return cmp.Or(err, errOvertaken)
	}
	b.saved = next
	return nil
}
