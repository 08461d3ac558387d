package value_test

import (
	"fmt"
	"math/rand/v2"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

// A set outgrows its intset, and does not go back.
func Example() {
	mem := arena.New()
	defer mem.Close()
	store := value.NewStore(mem, rand.New(rand.NewPCG(1, 2)), value.Limits{SetIntsetEntries: 2})

	object := store.NewEmpty(value.TypeSet).Detach()
	set := store.Set(object)
	for _, n := range []int64{10, 20, 30} {
		set.Add(scalar.Int(n))
		fmt.Println(set.Len(), object.Encoding())
	}
	set.Remove([]byte("30"))
	fmt.Println(set.Len(), object.Encoding())
	// Output:
	// 1 intset
	// 2 intset
	// 3 hashtable
	// 2 hashtable
}
