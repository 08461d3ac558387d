package intset_test

import (
	"fmt"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/intset"
)

// One wide member widens them all, and they stay so when it has gone.
func Example_upgrade() {
	mem := arena.New()
	defer mem.Close()
	ref := intset.New(mem)
	set := intset.At(mem, &ref)

	set.Add(300)
	set.Add(5)
	fmt.Printf("% X\n", set.View())
	set.Add(70000)
	fmt.Printf("% X\n", set.View())
	set.Remove(70000)
	fmt.Printf("% X\n", set.View())
	// Output:
	// 02 00 00 00 02 00 00 00 05 00 2C 01
	// 04 00 00 00 03 00 00 00 05 00 00 00 2C 01 00 00 70 11 01 00
	// 04 00 00 00 02 00 00 00 05 00 00 00 2C 01 00 00
}

func ExampleIntset_Search() {
	mem := arena.New()
	defer mem.Close()
	ref := intset.New(mem)
	set := intset.At(mem, &ref)
	for _, n := range []int64{30, 10, 20} {
		set.Add(n)
	}
	fmt.Println(set.View().Search(20))
	fmt.Println(set.View().Search(25))
	// Output:
	// 1 true
	// 2 false
}
