package bloom_test

import (
	"fmt"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/bloom"
)

func Example() {
	mem := arena.New()
	defer mem.Close()
	ref, _ := bloom.New(mem, bloom.Settings{ErrorRate: 0.01, Capacity: 2, Expansion: 2}, nil)
	pets := bloom.At(mem, &ref)

	for _, pet := range []string{"cat", "dog", "cat", "eel"} {
		added, _ := pets.Add([]byte(pet), nil)
		fmt.Println(pet, added, pets.Layers())
	}
	fmt.Println(pets.Has([]byte("dog")), pets.Has([]byte("owl")))
	// Output:
	// cat true 1
	// dog true 1
	// cat false 1
	// eel true 2
	// true false
}
