package cache

import (
	"context"
	"sync/atomic"
	"time"
)

// A patience is how long a reply is waited for. To set a timer for each command would add a fifth to the cost of a
// pipelined hit, so those that are sent at about the same time share one, and wait up to a sixteenth less.
type patience struct {
	timeout time.Duration
	latest  atomic.Pointer[timeLimit]
}

// A timeLimit is a context that nothing but its deadline ends.
type timeLimit struct {
	context.Context
	deadline time.Time
}

// limit returns a context that has the values of ctx, and ends by its deadline or after the timeout. It need not end
// if ctx is cancelled.
func (p *patience) limit(ctx context.Context) context.Context {
	limit := p.latest.Load()
	if limit == nil || time.Until(limit.deadline) < p.timeout-p.timeout/16 {
		limit = &timeLimit{deadline: time.Now().Add(p.timeout)}
		var cancel context.CancelFunc
		limit.Context, cancel = context.WithDeadline(context.Background(), limit.deadline)
		_ = cancel // its users are not counted, so it is left to the deadline
		p.latest.Store(limit)
	}
	if deadline, has := ctx.Deadline(); has && deadline.Before(limit.deadline) {
		return ctx
	}
	return withValuesOf{limit, ctx}
}

type withValuesOf struct {
	*timeLimit
	values context.Context
}

func (c withValuesOf) Value(key any) any { return c.values.Value(key) }
