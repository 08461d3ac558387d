package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestPickingAnExperiment(t *testing.T) {
	for _, c := range []struct {
		args           string
		exitCode       int
		stdout, stderr string // patterns
	}{
		{"", 2, `^$`, `(?s)^Usage: .*\n  eviction +Draws`},
		{"evict", 2, `^$`, `(?s)^lab: there is no experiment "evict".*\n  eviction +Draws`},
		{"eviction -h", 0, `-rate`, `^$`},
		{"eviction -rate 0", 1, `^$`, `^lab eviction: -rate must be at least 1\n$`},
	} {
		var stdout, stderr strings.Builder
		assert.Equal(t, c.exitCode, run(strings.Fields(c.args), &stdout, &stderr), c.args)
		assert.Regexp(t, c.stdout, stdout.String(), c.args)
		assert.Regexp(t, c.stderr, stderr.String(), c.args)
	}
}
