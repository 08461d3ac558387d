package rdb_test

import (
	"bytes"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/persist/disk"
	"github.com/redglass/redglass/persist/rdb"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

func Example() {
	mem := arena.New()
	defer mem.Close()
	values := value.NewStore(mem, rand.New(rand.NewPCG(1, 2)), value.Limits{})

	saved := keyspace.New(values, 1)
	db, _ := saved.DB(0)
	db.Set([]byte("cat"), values.NewString(scalar.Text([]byte("tom"))), keyspace.NoDeadline)
	var file bytes.Buffer
	if err := rdb.NewWriter(saved).Snapshot(&file, nil, func() {}); err != nil {
		log.Panic(err)
	}
	fmt.Printf("%q\n", file.Bytes())

	for _, size := range []int{file.Len(), 20} {
		loaded := keyspace.New(values, 1)
		r, err := rdb.NewReader(disk.NewReader(bytes.NewReader(file.Bytes()), 0, int64(size)))
		if err == nil {
			err = r.Load(loaded, rdb.LoadOptions{})
		}
		fmt.Println(loaded.DBs()[0].Len(), "loaded; error:", err)
	}
	// Output:
	// "REDIS0011\xfe\x00\xfb\x01\x00\x00\x03cat\x03tom\xff\x00\x00\x00\x00\x00\x00\x00\x00"
	// 1 loaded; error: <nil>
	// 0 loaded; error: at offset 14: a length of 3, with only 0 bytes left, in the key "cat"
}
