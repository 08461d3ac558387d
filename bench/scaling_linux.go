package main

import (
	"context"
	"fmt"
	"log"
	"slices"
	"strconv"
	"strings"
	"time"
)

// quickRepeats is how often a command that should be quick is sent at once.
const quickRepeats = 200

// scaling times single commands at a size, and at ten times that size.
func (b *bench) scaling(ctx context.Context) error {
	list := slices.DeleteFunc(growings(), func(g growing) bool { return !b.rows.MatchString(g.text) })
	results := apply(list, func(g growing) scalingResult { return scalingResult{growing: g} })
	for n, size := range []int{int(b.keys / 100), int(b.keys / 10)} {
		log.Printf("scaling: %d commands at size %d", len(list), size)
		err := b.withFleet(ctx, func(f fleet) error {
			return f.takeTurns(0, func(_ int, s *server) error {
				if err := s.fillScaled(ctx, size); err != nil {
					return err
				}
				for i, g := range list {
					micros, err := s.timeGrowing(ctx, g, size, b.rounds)
					if err != nil {
						return fmt.Errorf("%s: %w", g.text, err)
					}
					results[i].micros[n] = append(results[i].micros[n], micros)
				}
				return nil
			})
		}, "--lazyfree-lazy-user-del", "no", "--lazyfree-lazy-user-flush", "no", "--lazyfree-lazy-server-del", "no")
		if err != nil {
			return err
		}
	}
	b.report.scaling(results)
	return nil
}

func (s *server) fillScaled(ctx context.Context, size int) error {
	commands := [][]string{{"SELECT", "1"}}
	for _, text := range scaledKeys {
		commands = append(commands, expand(text, size)...)
	}
	return s.play(ctx, literal(commands...))
}

// exchanges returns what makes the data ready, and then the command so many times over.
func (g growing) exchanges(size int) (first, timed *exchange, repeats int) {
	commands := expand(g.text, size/g.divisor)
	ready := [][]string{{"UNWATCH"}, {"SELECT", "2"}, {"FLUSHDB", "SYNC"}, {"SELECT", "0"}, {"FLUSHDB", "SYNC"}, {"SELECT", "1"}}
	for key := range scaledKeys {
		if slices.Contains(strings.Fields(g.text), key) {
			ready = append(ready, []string{"COPY", key, key, "DB", "0"})
		}
	}
	ready = slices.Concat(ready, [][]string{{"SELECT", "0"}}, commands[:len(commands)-1])
	repeats = 1
	if g.most < 10 {
		repeats = min(quickRepeats, size/10)
	}
	return literal(ready...), literal(slices.Repeat(commands[len(commands)-1:], repeats)...), repeats
}

// timeGrowing returns the median of the server's CPU time for a command, in microseconds.
func (s *server) timeGrowing(ctx context.Context, g growing, size, rounds int) (float64, error) {
	first, timed, repeats := g.exchanges(size)
	var costs []float64
	for range rounds {
		if err := s.play(ctx, first); err != nil {
			return 0, err
		}
		before, err := s.restingClock()
		if err == nil {
			err = s.play(ctx, timed)
		}
		if err != nil {
			return 0, err
		}
		after, _, err := s.clocks()
		if err != nil {
			return 0, err
		}
		costs = append(costs, micros(after-before)/float64(repeats))
	}
	return median(costs), nil
}

// restingClock returns the server's CPU time once it has finished tidying up.
func (s *server) restingClock() (time.Duration, error) {
	for last := time.Duration(0); ; time.Sleep(2 * time.Millisecond) {
		now, _, err := s.clocks()
		if err != nil || now-last < 100*time.Microsecond {
			return now, err
		}
		last = now
	}
}

// literal is an exchange of commands with no holes, which may get any replies but errors.
func literal(commands ...[]string) *exchange {
	var wire []byte
	for _, args := range commands {
		wire = fmt.Appendf(wire, "*%d\r\n", len(args))
		for _, arg := range args {
			wire = append(wire, "$"+strconv.Itoa(len(arg))+"\r\n"+arg+"\r\n"...)
		}
	}
	return &exchange{text: commands[len(commands)-1][0], command: template{tail: string(wire)}, reply: template{tail: "~"}, replies: len(commands)}
}

func (s *server) play(ctx context.Context, e *exchange) error {
	_, err := s.control.ask(ctx, e, idle)
	return err
}
