package caching

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/redglass/redglass/cache"
	"github.com/redglass/redglass/internal/intercept"
	"github.com/redglass/redglass/internal/peer"
)

// A mark is where an actor stops.
type mark int

const (
	never mark = iota
	afterLoad
	beforeUpdate
	afterUpdate
)

type actor struct {
	s                      *stage
	name, result           string
	mark                   mark
	reached, resumed, done chan struct{}
	dead, frozen, updated  atomic.Bool
	lockCommands           atomic.Int64
}

func (s *stage) start(name string, m mark, act func(*actor, *cache.Cache[int]) error) *actor {
	a := &actor{s: s, name: name, mark: m, reached: make(chan struct{}), resumed: make(chan struct{}), done: make(chan struct{})}
	c := s.open(intercept.Client{Client: s.client, Before: a.beforeCommand}, func(ctx context.Context, id string) (int, error) {
		defer a.pass(afterLoad)
		return s.load(ctx, id)
	})
	s.actors.Go(func() {
		defer close(a.done)
		if err := act(a, c); !a.dead.Load() {
			s.check(err)
		}
	})
	return a
}

func (s *stage) read(name string, m mark) *actor {
	return s.start(name, m, func(a *actor, c *cache.Cache[int]) error {
		price, err := c.Get(s.ctx, product)
		if a.result = fmt.Sprintf(" (a miss: gets %d)", price); c.Stats().Hits > 0 {
			a.result = fmt.Sprintf(" (a hit: gets %d)", price)
		}
		return err
	})
}

func (s *stage) write(name string, m mark) *actor {
	return s.start(name, m, func(a *actor, c *cache.Cache[int]) error {
		var price int
		update := func(ctx context.Context) (err error) {
			a.pass(beforeUpdate)
			price, err = s.shop.raise(ctx, product)
			a.updated.Store(true)
			a.pass(afterUpdate)
			return err
		}
		if s.strategy != unlockedWrite {
			return c.Write(s.ctx, product, update)
		}
		if err := update(s.ctx); err != nil {
			return err
		}
		return do(s.ctx, s.client, "SET", s.keyOf(product), fmt.Sprint("=", price), "EX", "600").Error()
	})
}

func (a *actor) beforeCommand(_ context.Context, command []string) error {
	if a.dead.Load() {
		return errors.New("dead")
	}
	if a.frozen.Load() {
		a.s.await(a.resumed)
	}
	if command[0] == "DEL" && a.updated.Load() && a.s.delay != nil {
		a.s.await(a.s.delay)
	}
	if command[0] == "EVALSHA" && slices.Contains(command, a.s.keyOf(product)+":lock") {
		a.lockCommands.Add(1)
	}
	return nil
}

func (s *stage) await(event <-chan struct{}) {
	select {
	case <-event:
	case <-s.ctx.Done():
	}
}

func (a *actor) pass(m mark) {
	if m == a.mark {
		close(a.reached)
		a.s.await(a.resumed)
	}
}

func (a *actor) reach(what string) {
	a.s.await(a.reached)
	a.s.say(a.name, what)
}

func (a *actor) finish(what string) {
	close(a.resumed)
	<-a.done
	a.s.say(a.name, what+a.result)
}

func (a *actor) kill() {
	a.dead.Store(true)
	a.finish("dies")
}

// finishOrBlock knows that the actor is blocked when it has sent more than a taking and a release of the lock.
func (a *actor) finishOrBlock(finishes, blocks string) (blocked bool) {
	a.s.check(peer.Await(a.s.ctx, a.name, func() bool {
		select {
		case <-a.done:
			return true
		default:
			blocked = a.lockCommands.Load() > 2
			return blocked
		}
	}))
	if !blocked {
		a.finish(finishes)
		return false
	}
	a.frozen.Store(true)
	a.s.say(a.name, blocks)
	return true
}
