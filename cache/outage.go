package cache

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/redis/rueidis"
)

const (
	retryPause = 100 * time.Millisecond
	maxDebts   = 100_000 // past this, the whole cache is owed
)

// noteFailure hears of each command that failed. After a refusal, such as OOM, other commands may still work.
func (s *store) noteFailure(err error) {
	s.report(err)
	if !isReply(err) {
		s.owe()
	}
}

// owe takes the cache for down, until it answers and these keys have been removed.
func (s *store) owe(keys ...string) {
	for _, key := range keys {
		s.forgetLocal(key)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, key := range keys {
		if len(s.debts) < maxDebts {
			s.debts[key] = struct{}{}
		} else {
			s.overdraft = true
		}
	}
	if s.life.Err() == nil && !s.down.Swap(true) {
		s.working.Go(s.recover)
	}
}

func (s *store) recover() {
	ping := func(ctx context.Context) error { return s.client.Do(ctx, s.client.B().Ping().Build()).Error() }
	for sleep(s.life, retryPause) == nil {
		if s.try(s.life, ping) != nil || s.payDebts(s.life) != nil {
			continue
		}
		s.mutex.Lock()
		paid := len(s.debts) == 0 && !s.overdraft
		s.down.Store(!paid)
		s.mutex.Unlock()
		if paid {
			return
		}
	}
}

// payDebts strikes each debt off before it pays it, so that one incurred meanwhile for the same key is kept.
func (s *store) payDebts(ctx context.Context) error {
	s.mutex.Lock()
	keys, everything := slices.Collect(maps.Keys(s.debts)), s.overdraft
	s.debts, s.overdraft = map[string]struct{}{}, false
	s.mutex.Unlock()
	if everything {
		err := s.purge(ctx)
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.overdraft = s.overdraft || err != nil
		return err
	}
	for i, key := range keys {
		if err := errors.Join(s.addToFilter(ctx, key), s.remove(ctx, key)); err != nil {
			s.owe(keys[i:]...)
			return err
		}
	}
	return nil
}

// purge removes every entry and the filter, for when it is not known which rows have changed.
func (s *store) purge(ctx context.Context) error {
	err := s.try(ctx, func(ctx context.Context) error { return s.client.Do(ctx, s.command("DEL", s.own("filter"))).Error() })
	if err != nil {
		return err
	}
	pattern := "{" + strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`).Replace(s.name) + ":*}"
	for _, node := range s.client.Nodes() {
		for page, first := (rueidis.ScanEntry{}), true; first || page.Cursor != 0; first = false {
			err := s.try(ctx, func(ctx context.Context) error {
				next, err := node.Do(ctx, node.B().Scan().Cursor(page.Cursor).Match(pattern).Count(1000).Build()).AsScanEntry()
				if err == nil {
					page = next
				}
				return err
			})
			if err != nil {
				return err
			}
			if err := s.removeAll(ctx, page.Elements); err != nil {
				return err
			}
		}
	}
	return nil
}

// removeAll deletes entries by their names on the server.
func (s *store) removeAll(ctx context.Context, names []string) error {
	return s.try(ctx, func(ctx context.Context) error {
		commands := make(rueidis.Commands, len(names))
		for i, name := range names {
			commands[i] = s.client.B().Del().Key(name, name+":stamp").Build()
		}
		for _, result := range s.client.DoMulti(ctx, commands...) {
			if err := result.Error(); err != nil {
				return err
			}
		}
		return nil
	})
}
