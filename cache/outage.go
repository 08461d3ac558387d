package cache

import (
	"context"
	"errors"
	"net"
	"time"
)

const (
	retryPause = 100 * time.Millisecond
	maxDebts   = 100_000 // past this, the whole cache is owed
)

// An outage is what is wrong between this process and the cache. It is guarded by the store's mutex.
type outage struct {
	silent bool         // a reply did not come in time, and none has come to recover's PING since
	debts  map[debt]int // the serial number of the latest of each
	serial int
}

// A debt is a removal that has yet to succeed.
type debt struct {
	key        string
	everything bool
}

// avoids reports whether reads of the key go round the cache. Other keys are still tried after a refusal or a broken
// connection, as that is quick, and they may be on another node.
func (s *store) avoids(key string) bool {
	if !s.down.Load() {
		return false
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.outage.silent || s.outage.debts[debt{key: key}] != 0 || s.outage.debts[debt{everything: true}] != 0
}

// noteFailure hears of each command that failed.
func (s *store) noteFailure(err error) {
	s.report(err)
	if !isReply(err) {
		cause, is := errors.AsType[net.Error](err)
		s.worsen(func(o *outage) { o.silent = o.silent || is && cause.Timeout() })
	}
}

// owe has the keys removed as soon as that can be done.
func (s *store) owe(keys ...string) {
	for _, key := range keys {
		s.worsen(func(o *outage) {
			o.serial++
			if len(o.debts) >= maxDebts {
				o.debts = map[debt]int{{everything: true}: o.serial}
			}
			o.debts[debt{key: key}] = o.serial
		})
		s.forgetLocal(key)
	}
}

// worsen begins an outage, or adds to it.
func (s *store) worsen(change func(*outage)) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !s.down.Swap(true) {
		s.outage = outage{debts: map[debt]int{}}
		if s.life.Err() == nil {
			s.working.Go(s.recover)
		}
	}
	change(&s.outage)
}

func (s *store) recover() {
	for sleep(s.life, retryPause) == nil {
		if s.ping() == nil && s.payDebts(s.life) == nil && s.endOutage() {
			return
		}
	}
}

// ping takes any reply for a sign of life, even that the user may not PING.
func (s *store) ping() error {
	return s.try(s.life, func(ctx context.Context) error {
		if err := s.client.Do(ctx, s.client.B().Ping().Build()).NonRedisError(); err != nil {
			return err
		}
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.outage.silent = false
		return nil
	})
}

func (s *store) endOutage() (ended bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	ended = !s.outage.silent && len(s.outage.debts) == 0
	s.down.Store(!ended)
	return ended
}

// payDebts takes them in no fixed order, so one that cannot be paid does not hold up the rest for good.
func (s *store) payDebts(ctx context.Context) (err error) {
	for d, serial := s.anyDebt(); serial != 0; d, serial = s.anyDebt() {
		if d.everything {
			err = s.purge(ctx)
		} else {
			err = errors.Join(s.addToFilter(ctx, d.key), s.remove(ctx, d.key))
		}
		if err != nil {
			return err
		}
		s.mutex.Lock()
		if s.outage.debts[d] == serial { // or it was incurred again meanwhile
			delete(s.outage.debts, d)
		}
		s.mutex.Unlock()
	}
	return nil
}

func (s *store) anyDebt() (_ debt, serial int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for d, serial := range s.outage.debts {
		return d, serial
	}
	return debt{}, 0
}
