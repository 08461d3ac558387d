package quicklist_test

import (
	"fmt"
	"strings"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/quicklist"
	"github.com/redglass/redglass/scalar"
)

func text(s string) scalar.Value { return scalar.Text([]byte(s)) }

// draw prints each node as its elements' first letters, starred if compressed.
func draw(l quicklist.List) {
	var nodes []string
	index := 0
	for _, n := range l.Shape() {
		var letters []string
		for range n.Elements {
			letters = append(letters, l.Get(index).String()[:1])
			index++
		}
		star := ""
		if n.Compressed {
			star = "*"
		}
		nodes = append(nodes, fmt.Sprint(letters)+star)
	}
	fmt.Println(strings.Join(nodes, " "))
}

// At depth 1, only the two end nodes stay plain. A node is unpacked when it
// becomes an end.
func Example_compression() {
	mem := arena.New()
	defer mem.Close()
	env := quicklist.NewEnv(mem)
	env.Fill, env.Depth = 4, 1
	l := env.At(new(quicklist.Header))

	for _, letter := range "abcdefghijklmn" {
		l.Insert(l.Len(), text(strings.Repeat(string(letter), 50)))
	}
	draw(l)
	l.DeleteRange(0, 5)
	draw(l)
	// Output:
	// [a b c d] [e f g h]* [i j k l]* [m n]
	// [f g h] [i j k l]* [m n]
}

// An insert splits a full node, and neighbours merge when one can hold both.
func Example_splitAndMerge() {
	mem := arena.New()
	defer mem.Close()
	env := quicklist.NewEnv(mem)
	env.Fill = 4
	l := env.At(new(quicklist.Header))

	for _, letter := range "abcdefgh" {
		l.Insert(l.Len(), text(string(letter)))
	}
	draw(l)
	l.Insert(2, text("X"))
	draw(l)
	l.Remove(text("X"), 1, false)
	draw(l)
	// Output:
	// [a b c d] [e f g h]
	// [a b X] [c d] [e f g h]
	// [a b c d] [e f g h]
}
