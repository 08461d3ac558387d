package ziplist_test

import (
	"fmt"
	"strings"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/ziplist"
)

func text(s string) scalar.Value { return scalar.Text([]byte(s)) }

// These are the bytes that the package comment takes apart.
func Example() {
	mem := arena.New()
	defer mem.Close()
	ref := ziplist.New(mem)
	list := ziplist.At(mem, &ref)
	for _, s := range []string{"hi", "7", "300"} {
		list.Append(text(s))
	}

	z := list.View()
	fmt.Printf("% X\n", z[:ziplist.First])
	for p := ziplist.First; p != z.End(); {
		v, next := z.Read(p)
		fmt.Printf("% X is %s\n", z[p:next], v)
		p = next
	}
	fmt.Printf("% X\n", z[z.End():])
	// Output:
	// 15 00 00 00 10 00 00 00 03 00
	// 00 02 68 69 is hi
	// 04 F8 is 7
	// 02 C0 2C 01 is 300
	// FF
}

// One large entry at the head widens the prevlen after it, which makes that
// entry large, and so on. Taking it out again narrows only the first.
func Example_cascadeUpdate() {
	mem := arena.New()
	defer mem.Close()
	ref := ziplist.New(mem)
	list := ziplist.At(mem, &ref)
	printSizes := func() { fmt.Println(entrySizes(list.View())) }

	for _, length := range []int{250, 250, 250, 8, 8} {
		list.Append(text(strings.Repeat("x", length)))
	}
	printSizes()
	list.Splice(ziplist.First, 0, text(strings.Repeat("x", 297)))
	printSizes()
	list.Splice(ziplist.First, 1)
	printSizes()
	// Output:
	// [253 253 253 10 10]
	// [300 257 257 257 14 10]
	// [253 257 257 14 10]
}

func entrySizes(z ziplist.Ziplist) (sizes []ziplist.Pos) {
	for p := ziplist.First; p != z.End(); p = z.Next(p) {
		sizes = append(sizes, z.Next(p)-p)
	}
	return sizes
}

// A small hash is a ziplist of fields and values by turns.
func ExampleZiplist_FindKey() {
	mem := arena.New()
	defer mem.Close()
	ref := ziplist.New(mem)
	hash := ziplist.At(mem, &ref)
	hash.Append(text("sort by"), text("age"))
	hash.Append(text("age"), scalar.Int(36))

	z := hash.View()
	p, found := z.FindKey([]byte("age"))
	value, _ := z.Read(z.Next(p))
	fmt.Println(value, found)
	// Output: 36 true
}
