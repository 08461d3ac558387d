package differential

import "strings"

// Blocking commands are sent inside transactions, where they never wait. Each duel is on one
// connection, so what WATCH sees is its own changes.
func blockingTopics() []topic {
	return []topic{{
		name: "transactions",
		generators: []generator{
			{template: "MULTI", weight: many, noSlips: true},
			{template: "EXEC", weight: many},
			{template: "DISCARD", weight: few},
			{template: "WATCH <key>", weight: many},
			{template: "UNWATCH", weight: few},
			{template: "BLPOP <list> timeout"},
			{template: "BRPOP <list> timeout"},
			{template: "BLMPOP timeout counted-lists (LEFT|RIGHT) [COUNT count]"},
			{template: "BLMOVE list list (LEFT|RIGHT) (LEFT|RIGHT) timeout"},
			{template: "BRPOPLPUSH list list timeout"},
			{template: "BZPOPMIN <zset> timeout"},
			{template: "BZPOPMAX <zset> timeout"},
			{template: "BZMPOP timeout counted-zsets (MIN|MAX) [COUNT count]"},
			{template: "RPUSH list <value>", weight: many},
			{template: "ZADD zset <(1|2|3) value>", weight: many, noSlips: true},
			{template: "SET string value {NX|XX}"},
			{template: "INCR string"},
			{template: "DEL key"},
			{template: "RENAME key twin"},
			{template: "SELECT (0|0|1)", weight: few},
			{template: "SWAPDB (0|1) (0|1)", weight: few},
			{template: "FLUSHDB", weight: rare},
		},
		words: map[string]func(*dice) []string{
			"timeout": func(d *dice) []string {
				return []string{d.usually(pick(d, "0", "1", "0.001", "1e3", "-0.0001"), []string{"-1", "x", "", "1e16", "inf", "nan"})}
			},
		},
		arrange: waitOnlyInTransactions,
	}}
}

// waitOnlyInTransactions puts a MULTI before each blocking command, which does nothing if one is
// open, and ends the pipeline with none open.
func waitOnlyInTransactions(pipeline []call) (arranged []call) {
	for _, c := range pipeline {
		if strings.EqualFold(c.command[0][:min(len(c.command[0]), 1)], "b") {
			arranged = append(arranged, call{command{"MULTI"}, exact})
		}
		arranged = append(arranged, c)
	}
	return append(arranged, call{command{"EXEC"}, exact})
}
