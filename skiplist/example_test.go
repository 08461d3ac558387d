package skiplist

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/redglass/redglass/arena"
)

// The lists that the package comment draws. X cuts the links at levels 0 and 1,
// and lengthens the one that passes over it.
func Example_spans() {
	l := drawnList()
	defer l.env.mem.Close()
	fmt.Println(picture(l))
	l.Insert(35, []byte("X"))
	fmt.Println(picture(l))
	// Output:
	// head -4-> D -2-|
	// head -2-> B -2-> D -2-|
	// head -1-> A -1-> B -1-> C -1-> D -1-> E -1-> F -0-|
	//
	// head -5-> D -2-|
	// head -2-> B -2-> X -1-> D -2-|
	// head -1-> A -1-> B -1-> C -1-> X -1-> D -1-> E -1-> F -0-|
}

// A range of scores is two bounds, and so two ranks.
func ExampleList_CountBefore() {
	l := drawnList()
	defer l.env.mem.Close()
	from := l.CountBefore(&Bound{By: ByScore, Score: 20, After: true}) // above 20
	to := l.CountBefore(&Bound{By: ByScore, Score: 50, After: true})   // up to 50
	for rank := from; rank < to; rank++ {
		n := l.ByRank(rank)
		fmt.Printf("rank %d: %s %g\n", rank, n.Member(), n.Score())
	}
	// Output:
	// rank 2: C 30
	// rank 3: D 40
	// rank 4: E 50
}

func ExampleList_SetScore() {
	l := drawnList()
	defer l.env.mem.Close()
	a := l.ByRank(0)
	for _, score := range []float64{15, 45, 60} { // at 60 it ties with F, and the member decides
		l.SetScore(a, score)
		fmt.Printf("score %g: rank %d\n", score, l.Rank(a))
	}
	// Output:
	// score 15: rank 0
	// score 45: rank 3
	// score 60: rank 4
}

// loadedDice is a source of chance that gives nodes these heights.
type loadedDice []int

func (d *loadedDice) Uint64() uint64 {
	height := (*d)[0]
	*d = (*d)[1:]
	return 1 << (32 + 2*(height-1))
}

// drawnList holds A to F, with scores from 10 to 60. Its next node is 2 high.
func drawnList() List {
	env := NewEnv(arena.New(), rand.New(&loadedDice{1, 2, 1, 3, 1, 1, 2}))
	l := env.At(env.New())
	for i, member := range []byte("ABCDEF") {
		l.Insert(float64(10+10*i), []byte{member})
	}
	return l
}

// picture has each level's links with their spans, from the top down.
func picture(l List) string {
	var b strings.Builder
	for i := int(l.height) - 1; i >= 0; i-- {
		b.WriteString("head")
		link := l.node(l.head).levels()[i]
		for ; link.forward != arena.Nil; link = l.node(link.forward).levels()[i] {
			fmt.Fprintf(&b, " -%d-> %s", link.span, l.node(link.forward).Member())
		}
		fmt.Fprintf(&b, " -%d-|\n", link.span)
	}
	return b.String()
}
