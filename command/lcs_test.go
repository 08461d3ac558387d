package command

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestStepsAddUpToThePlainTable(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		a, b, kinds := make([]byte, random.IntN(600)), make([]byte, random.IntN(300)), 1<<random.IntN(9)
		for _, s := range [][]byte{a, b} {
			for i := range s {
				s[i] = byte(random.IntN(kinds))
			}
		}
		table, words := fillSteps(nil, a, b)
		above := make([]int, len(b)+1)
		for i := range a {
			want, got := make([]int, len(b)+1), make([]int, len(b)+1)
			for j := range b {
				if want[j+1] = max(above[j+1], want[j]); a[i] == b[j] {
					want[j+1] = above[j] + 1
				}
				got[j+1] = got[j] + int(^table[(i+1)*words+j/64]>>(j%64)&1)
			}
			if above = want; i%16 == 0 || i == len(a)-1 {
				require.Equal(t, want, got)
			}
		}
	}
}
