package cache

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/redis/rueidis"
)

// remove deletes the key's entry, and its stamp. So it also voids any lease, and any DoubleWrite under way.
func (s *store) remove(ctx context.Context, key string) error {
	name := s.keyOf(key)
	return s.orApart(ctx, name, s.del(ctx, name, name+":stamp"))
}

// orApart follows the DEL of an entry and its stamp. While a cluster moves a slot it takes one key at a
// time. With the stamp gone, no old row can follow.
func (s *store) orApart(ctx context.Context, name string, err error) error {
	if isTryAgain(err) {
		return cmp.Or(s.del(ctx, name+":stamp"), s.del(ctx, name))
	}
	return err
}

func isTryAgain(err error) bool {
	reply, is := errors.AsType[*rueidis.RedisError](err)
	return is && reply.IsTryAgain()
}

// removal is remove as a step.
func (s *store) removal(key string) step {
	return func(ctx context.Context) error { return s.remove(ctx, key) }
}

func (s *store) del(ctx context.Context, names ...string) error {
	return s.try(ctx, func(ctx context.Context) error {
		return s.client.Do(ctx, s.client.B().Del().Key(names...).Build()).Error()
	})
}

// purge removes every entry and the filter, for when it is not known which rows have changed.
func (s *store) purge(ctx context.Context) error {
	if err := s.del(ctx, s.own("filter")); err != nil {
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
	var results []rueidis.RedisResult
	err := s.try(ctx, func(ctx context.Context) error {
		commands := make(rueidis.Commands, len(names))
		for i, name := range names {
			commands[i] = s.client.B().Del().Key(name, name+":stamp").Build()
		}
		results = s.client.DoMulti(ctx, commands...)
		for _, result := range results {
			if err := result.Error(); err != nil && !isTryAgain(err) {
				return err
			}
		}
		return nil
	})
	for i := 0; err == nil && i < len(results); i++ {
		err = s.orApart(ctx, names[i], results[i].Error())
	}
	return err
}
