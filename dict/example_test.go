package dict

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/redglass/redglass/arena"
)

func Example() {
	mem := arena.New()
	defer mem.Close()
	env := NewEnv(mem, rand.New(rand.NewPCG(1, 2)))
	ref := env.New()
	d := env.At(ref)

	e, _ := d.Add([]byte("cat"), 4)
	copy(e.Value(), "meow")
	e, found := d.Find([]byte("cat"))
	fmt.Println(string(e.Value()), found)
	fmt.Println(d.Delete([]byte("dog")), d.Len())

	env.Free(ref, nil)
	fmt.Println(mem.Used(), "bytes in use")
	// Output:
	// meow true
	// false 1
	// 0 bytes in use
}

// The fifth key starts a rehash. From then on, each operation moves one chain.
func Example_rehash() {
	d := newDict()
	defer d.env.mem.Close()
	addAt(d, "A", 4)
	addAt(d, "B", 1)
	addAt(d, "E", 3)
	addAt(d, "D", 7)
	draw(d)
	addAt(d, "F", 6)
	draw(d)
	for d.Rehashing() {
		d.Find([]byte("anything"))
		draw(d)
	}
	// Output:
	// rehashidx -1  [A][B][][DE]
	// rehashidx  0  [A][B][][DE]  [][][][][][][F][]
	// rehashidx  1  [][B][][DE]  [][][][][A][][F][]
	// rehashidx  2  [][][][DE]  [][B][][][A][][F][]
	// rehashidx -1  [][B][][E][A][][F][D]
}

// A scan does two buckets of four, and then the table doubles. It goes on
// where it was, and sees none of the first keys again.
func ExampleDict_Scan() {
	d := newDict()
	defer d.env.mem.Close()
	for bucket, letter := range []string{"A", "B", "C", "D"} {
		addAt(d, letter, uint32(bucket))
	}
	for cursor, calls := uint32(0), 0; cursor != 0 || calls == 0; calls++ {
		if calls == 2 {
			addAt(d, "E", 5)
			d.Rehash(100)
			fmt.Println("the table doubles")
		}
		fmt.Printf("%03b:", cursor)
		cursor = d.Scan(cursor, func(e Entry) { fmt.Printf(" %c", e.Key()[0]) })
		fmt.Println()
	}
	// Output:
	// 000: A
	// 010: C
	// the table doubles
	// 001: B
	// 101: E
	// 011: D
	// 111:
}

// addAt adds a key that starts with letter, and belongs in the given bucket of
// a table of eight. The seed is random, so it has to look for one.
func addAt(d Dict, letter string, bucket uint32) {
	for i := 0; ; i++ {
		if key := fmt.Append(nil, letter, i); d.env.hash(key)%8 == bucket {
			d.Add(key, 0)
			return
		}
	}
}

// draw prints each bucket as the first letters of its chain.
func draw(d Dict) {
	var b strings.Builder
	for _, t := range d.tables() {
		b.WriteString("  ")
		for _, head := range d.buckets(&t)[:t.size()] {
			b.WriteByte('[')
			for e := range d.chain(head) {
				b.WriteByte(e.Key()[0])
			}
			b.WriteByte(']')
		}
	}
	fmt.Printf("rehashidx %2d%s\n", d.rehashidx, &b)
}
