package cache

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"time"
)

// Off turns off AbsentTTL, Jitter, MaxLoads or DownRate.
const Off = -1

// Options tune a Cache. The zero value of each is a safe default.
type Options struct {
	Strategy Strategy      // Leases
	TTL      time.Duration // 10 minutes: the longest that an entry lives, and so that anything can leave it stale
	Codec    Codec         // strings and []byte as they are, and all else as JSON

	// Against penetration: reads of rows that do not exist.

	AbsentTTL time.Duration // 30 seconds, or TTL if that is less: how long an absence is cached
	Filter    *Filter       // none

	// Against breakdown: many readers miss one key.

	NoSingleLoader bool   // let each reader load for itself, unless the strategy forbids it
	Local          *Local // no local tier

	// Against avalanche: readers miss many keys.

	Jitter   float64 // 0.1: each entry's life is cut short by a random share up to this
	MaxLoads int     // 64 loads at once in this process; more wait their turn
	DownRate int     // 1,000 loads a second in this process while the cache fails; more wait up to Timeout

	Timeout     time.Duration // 1 second: for a reply from the cache, which then counts as down
	LoadTimeout time.Duration // 30 seconds: for a load, with any wait for another's load or lock
	Hold        time.Duration // 5 seconds: how long a dead process keeps a lease or lock, or a value stale
	Replicas    int           // 0: how many of the cache's replicas must have a write's removal before it returns
	Logger      *slog.Logger  // slog.Default: is told of failures that were worked around, once a second at most
}

func (o Options) withDefaults() (Options, error) {
	if o.Strategy == nil {
		o.Strategy = Leases{}
	}
	o.TTL = cmp.Or(o.TTL, 10*time.Minute)
	o.AbsentTTL = cmp.Or(o.AbsentTTL, min(30*time.Second, o.TTL))
	o.Jitter = cmp.Or(o.Jitter, 0.1)
	o.MaxLoads = cmp.Or(o.MaxLoads, 64)
	o.DownRate = cmp.Or(o.DownRate, 1000)
	o.Timeout = cmp.Or(o.Timeout, time.Second)
	o.LoadTimeout = cmp.Or(o.LoadTimeout, 30*time.Second)
	o.Hold = cmp.Or(o.Hold, 5*time.Second)
	o.Logger = cmp.Or(o.Logger, slog.Default())

	errs := []error{longEnough("TTL", o.TTL), longEnough("Timeout", o.Timeout), longEnough("LoadTimeout", o.LoadTimeout), longEnough("Hold", o.Hold)}
	if o.AbsentTTL != Off {
		errs = append(errs, longEnough("AbsentTTL", o.AbsentTTL), need(o.AbsentTTL <= o.TTL, "AbsentTTL must not be more than TTL"))
	}
	errs = append(errs,
		need(o.Jitter == Off || o.Jitter > 0 && o.Jitter < 1, "Jitter must be between 0 and 1, or Off"),
		need(o.MaxLoads >= Off && o.DownRate >= Off, "MaxLoads and DownRate must be positive, or Off"),
		need(o.Replicas >= 0, "Replicas must not be negative"))
	if strategy, tunable := o.Strategy.(interface{ check(Options) error }); tunable {
		errs = append(errs, strategy.check(o))
	}
	if o.Filter != nil {
		filter, err := o.Filter.withDefaults()
		o.Filter, errs = &filter, append(errs, err)
	}
	if o.Local != nil {
		local, err := o.Local.withDefaults()
		if timed, is := o.Strategy.(interface{ every() time.Duration }); is {
			local.TTL = min(local.TTL, timed.every()/10) // local hits set no marker, so they put off the refresh
		}
		o.Local, errs = &local, append(errs, err)
	}
	return o, errors.Join(errs...)
}

// longEnough also catches a bare number, which Go takes for nanoseconds.
func longEnough(name string, d time.Duration) error {
	return need(d >= time.Millisecond, fmt.Sprintf("%s is %v, and must be at least 1ms", name, d))
}

func need(ok bool, rule string) error {
	if ok {
		return nil
	}
	return errors.New("cache: " + rule)
}
