package cache

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"strconv"
	"sync"
	"time"

	"github.com/redis/rueidis"
	"github.com/zeebo/xxh3"
)

// A Filter is a Bloom filter of the keys that exist, which answers most reads of the rest with ErrNotFound.
//
// It is built in the background whenever it is missing, and denies nothing until it is whole. Write, Invalidate and
// Follow add to it. A row that is inserted without any of them is denied until the next build.
//
// It is a plain string on the server, since not every Redis has BF.ADD:
//
//	byte 0                1                  2 to 27           28 to 67          68 on
//	R(eady) or B(uilding) number of hashes   builder's token   server's run ID   the bits
//
// A failover or a restart may lose additions, so only the server that it was built on may deny a key by it.
type Filter struct {
	// Keys calls add with every key in the database. It must see all that was committed before it was called.
	Keys      func(ctx context.Context, add func(key string)) error
	Capacity  int           // 1,000,000 keys; with more, more reads get through
	ErrorRate float64       // 0.01: the share of missing keys that get through
	TTL       time.Duration // 1 hour: then it is built anew, and forgets deleted rows
}

const (
	filterHeader  = 68      // bytes
	maxFilterBits = 1 << 31 // 256 MiB
)

func (f Filter) withDefaults() (Filter, error) {
	f.Capacity, f.ErrorRate, f.TTL = cmp.Or(f.Capacity, 1_000_000), cmp.Or(f.ErrorRate, 0.01), cmp.Or(f.TTL, time.Hour)
	return f, errors.Join(
		need(f.Keys != nil, "a Filter needs Keys"), longEnough("Filter.TTL", f.TTL),
		need(f.ErrorRate >= 1e-9 && f.ErrorRate <= 0.5, "Filter.ErrorRate must be from 1e-9 to 0.5"),
		need(f.Capacity > 0 && !(f.bits() > maxFilterBits), "Filter.Capacity must be positive, and fit in 256 MiB"))
}

func (f Filter) bits() float64 {
	return -float64(f.Capacity) * math.Log(f.ErrorRate) / (math.Ln2 * math.Ln2)
}

// hashes returns a and b, such that the key's bits are a, a+b, a+2b and so on. Lua's numbers hold those exactly.
func hashes(key string) (a, b uint64) {
	h := xxh3.HashString128(key)
	return h.Hi >> 20, h.Lo>>20 | 1
}

var (
	// The sizes come from the filter itself, so processes need not agree on them. ARGV: a, b, and whether to add.
	probeScript = rueidis.NewLuaScript(`#!lua flags=allow-oom` + runID + `
		local state, hashes = redis.call('GETRANGE', KEYS[1], 0, 1):byte(1, 2)
		if not state then return 'missing' end
		if ARGV[3] ~= 'add' and state ~= string.byte('R') then return 'maybe' end
		local bits = (redis.call('STRLEN', KEYS[1]) - 68) * 8
		for i = 0, hashes - 1 do
			local bit = 68 * 8 + math.fmod(ARGV[1] + i * ARGV[2], bits)
			if ARGV[3] == 'add' then redis.call('SETBIT', KEYS[1], bit, 1)
			elseif redis.call('GETBIT', KEYS[1], bit) == 0 then
				local here, builtOn = runID(), redis.call('GETRANGE', KEYS[1], 28, 67)
				if here == builtOn or here == '' or builtOn:byte() == 0 then return 'no' end
				redis.call('DEL', KEYS[1])
				return 'missing'
			end
		end
		return 'maybe'`)

	// Starts a build, or keeps it alive. ARGV: the header, how long to hold it, and to start, the last bit.
	buildScript = rueidis.NewLuaScript(runID + `
		if ARGV[3] and redis.call('SET', KEYS[1], ARGV[1] .. runID(), 'NX', 'PX', ARGV[2]) then
			redis.call('SETBIT', KEYS[1], ARGV[3], 0)
		end
		if redis.call('GETRANGE', KEYS[1], 0, 27) ~= ARGV[1] then return 'no' end
		redis.call('PEXPIRE', KEYS[1], ARGV[2])
		return 'yes'`)

	// Joins the builder's bits, in KEYS[2], to those that writers have set meanwhile. ARGV: the header and the life.
	finishScript = rueidis.NewLuaScript(`
		if redis.call('GETRANGE', KEYS[1], 0, 27) == ARGV[1] and redis.call('EXISTS', KEYS[2]) == 1 then
			redis.call('BITOP', 'OR', KEYS[1], KEYS[1], KEYS[2])
			redis.call('PEXPIRE', KEYS[1], ARGV[2])
			redis.call('SETRANGE', KEYS[1], 0, 'R')
		end
		redis.call('DEL', KEYS[2])
		return 'yes'`)
)

func (s *store) probe(ctx context.Context, key, action string) (string, error) {
	if s.Filter == nil {
		return "maybe", nil
	}
	a, b := hashes(key)
	return s.eval(ctx, probeScript, []string{s.own("filter")}, strconv.FormatUint(a, 10), strconv.FormatUint(b, 10), action)
}

// addToFilter leaves a missing filter so: whoever builds the next one will find the row.
func (s *store) addToFilter(ctx context.Context, key string) error {
	_, err := s.probe(ctx, key, "add")
	return err
}

func (s *store) filterDenies(ctx context.Context, key string) bool {
	reply, _ := s.probe(ctx, key, "test") // a filter that cannot be asked denies nothing
	if reply == "missing" {
		s.chore(ctx, "building the filter", max(s.Filter.TTL, s.LoadTimeout), s.buildFilter)
	}
	return reply == "no"
}

// buildFilter makes the key before it lists the rows, so that each new row is either listed or added by its writer.
// If the key is lost meanwhile, so are those additions, and the build comes to nothing.
func (s *store) buildFilter(ctx context.Context) error {
	size := uint64(s.Filter.bits())/8 + 8
	count := uint64(math.Ceil(-math.Log2(s.Filter.ErrorRate)))
	header := string([]byte{'B', byte(count)}) + rand.Text()[:26]
	keys := []string{s.own("filter"), s.own("filter:" + header[2:])}
	lastBit := strconv.FormatUint((filterHeader+size)*8-1, 10)
	if reply, err := s.eval(ctx, buildScript, keys[:1], header, millis(s.Hold), lastBit); reply != "yes" {
		return err
	}
	defer keepAlive(ctx, s.Hold, func(ctx context.Context) error {
		_, err := s.eval(ctx, buildScript, keys[:1], header, millis(s.Hold))
		return err
	})()

	image := make([]byte, filterHeader+size)
	var adding sync.Mutex // Keys may list several tables at once
	err := s.Filter.Keys(ctx, func(key string) {
		a, b := hashes(key)
		adding.Lock()
		defer adding.Unlock()
		for i := range count {
			bit := (a + i*b) % (size * 8)
			image[filterHeader+bit/8] |= 0x80 >> (bit % 8)
		}
	})
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return fmt.Errorf("cache: listing the keys for the filter: %w", err)
	}
	bulk := newLink(s.client, s.LoadTimeout, nil)
	err = bulk.try(ctx, func(ctx context.Context) error {
		return s.client.Do(ctx, s.command("SET", keys[1], string(image), "PX", millis(s.LoadTimeout))).Error()
	})
	if err == nil {
		_, err = bulk.eval(ctx, finishScript, keys, header, millis(s.Filter.TTL))
	}
	return err
}
