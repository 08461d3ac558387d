package server

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAMapThatEmptiesIsMadeAnewAndKeepsTheRest(t *testing.T) {
	var s shrinkingMap[int, int]
	for i := range 10_000 {
		s.put(i, -i)
	}
	for i := range s.m { // as callers do, while it is replaced
		if i > 1 {
			s.drop(i)
		}
	}
	assert.Equal(t, map[int]int{0: 0, 1: -1}, s.m)
	assert.LessOrEqual(t, s.peak, 64)
}
