// Package intercept lets a test or a lab hold up or fail the commands of a rueidis client, to force an order of events.
package intercept

import (
	"context"
	"slices"

	"github.com/redis/rueidis"
)

// A Client calls Before ahead of each round trip, with its first command. An error takes the place of the replies.
type Client struct {
	rueidis.Client
	Before func(ctx context.Context, command []string) error
}

// Do sends one command.
func (c Client) Do(ctx context.Context, command rueidis.Completed) rueidis.RedisResult {
	if err := c.Before(ctx, command.Commands()); err != nil {
		return rueidis.NewErrorResult(err)
	}
	return c.Client.Do(ctx, command)
}

// DoMulti sends a pipeline.
func (c Client) DoMulti(ctx context.Context, commands ...rueidis.Completed) []rueidis.RedisResult {
	if len(commands) > 0 {
		if err := c.Before(ctx, commands[0].Commands()); err != nil {
			return slices.Repeat([]rueidis.RedisResult{rueidis.NewErrorResult(err)}, len(commands))
		}
	}
	return c.Client.DoMulti(ctx, commands...)
}
