package arena_test

import (
	"fmt"

	"github.com/redglass/redglass/arena"
)

// A size is rounded up to its class, and each class has pages of its own. The
// last three hex digits of a Ref are the slot; the rest is the page.
func Example() {
	mem := arena.New()
	defer mem.Close()
	for _, size := range []int{18, 20, 21, 130} {
		r := mem.Alloc(size)
		fmt.Printf("%3d bytes: ref %#x, a slot of %d\n", size, r, len(mem.Bytes(r)))
	}
	fmt.Println("used:", mem.Used())
	// Output:
	//  18 bytes: ref 0x1000, a slot of 20
	//  20 bytes: ref 0x1001, a slot of 20
	//  21 bytes: ref 0x2000, a slot of 24
	// 130 bytes: ref 0x3000, a slot of 144
	// used: 208
}

// Structs in the arena link to each other by Ref.
func ExampleMake() {
	type cell struct {
		number int32
		next   arena.Ref
	}
	mem := arena.New()
	defer mem.Close()

	head := arena.Nil
	for i := range int32(3) {
		r, c := arena.Make[cell](mem)
		c.number, c.next, head = i, head, r
	}
	for head != arena.Nil {
		c := *arena.At[cell](mem, head)
		mem.Free(head)
		fmt.Printf("freed %d, leaving %d bytes\n", c.number, mem.Used())
		head = c.next
	}
	// Output:
	// freed 2, leaving 32 bytes
	// freed 1, leaving 16 bytes
	// freed 0, leaving 0 bytes
}

// An allocation moves only when it outgrows its slot, or leaves a quarter of it
// unused.
func ExampleArena_Realloc() {
	mem := arena.New()
	defer mem.Close()
	r := mem.Alloc(1000)
	for _, size := range []int{1024, 800, 700, 705} {
		before := r
		r = mem.Realloc(r, size)
		fmt.Printf("%d in %d, moved: %t\n", size, len(mem.Bytes(r)), r != before)
	}
	// Output:
	// 1024 in 1024, moved: false
	// 800 in 1024, moved: false
	// 700 in 704, moved: true
	// 705 in 768, moved: true
}

// Memory goes back to the system once it has lain free from one Trim to the next.
func ExampleArena_Trim() {
	mem := arena.New()
	defer mem.Close()
	mem.Free(mem.Alloc(100))
	for range 3 {
		fmt.Println(mem.Resident()>>10, "KiB")
		mem.Trim(func() bool { return true })
	}
	// Output:
	// 64 KiB
	// 64 KiB
	// 0 KiB
}
