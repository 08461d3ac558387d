package e2e

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redglass/redglass/internal/servertest"
)

// The first exercise of the internals article, §10.3: a game's top 100, and each player's rank.
func TestLeaderboard(t *testing.T) {
	type player struct {
		id    string
		score int
	}
	c := servertest.Epoll.Start(t).Dial(t)
	random, players := rand.New(rand.NewPCG(1, 2)), make([]player, 1000)
	for round := range 3 { // so scores change, and many are tied
		for i := range players {
			players[i] = player{fmt.Sprint("user:", i), random.IntN(500)}
			c.Check(map[bool]string{true: ":1", false: ":0"}[round == 0], "ZADD", "rank", strconv.Itoa(players[i].score), players[i].id)
		}
	}
	slices.SortFunc(players, func(a, b player) int { return cmp.Or(a.score-b.score, cmp.Compare(a.id, b.id)) })

	var top []string
	for rank, p := range slices.Backward(players) {
		c.Check(fmt.Sprint(":", rank), "ZRANK", "rank", p.id)
		top = append(top, p.id, strconv.Itoa(p.score))
	}
	assert.Equal(t, top[:200], c.Do("ZREVRANGE", "rank", "0", "99", "WITHSCORES").Texts())
}
