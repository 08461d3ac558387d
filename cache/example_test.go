package cache_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net"
	"os"
	"time"

	"github.com/redis/rueidis"

	"github.com/redglass/redglass/cache"
	"github.com/redglass/redglass/config"
	"github.com/redglass/redglass/server"
)

type Product struct {
	Name  string
	Price int
}

func Example() {
	client, stop := exampleClient()
	defer stop()
	ctx := context.Background()
	table := map[string]Product{"101": {"kettle", 999}} // the database

	products, err := cache.New(client, "products", func(_ context.Context, id string) (Product, error) {
		fmt.Println("loading", id)
		if p, found := table[id]; found {
			return p, nil
		}
		return Product{}, cache.ErrNotFound
	}, cache.Options{})
	if err != nil {
		panic(err)
	}
	defer products.Close()

	fmt.Println(products.Get(ctx, "101"))
	fmt.Println(products.Get(ctx, "101"))
	fmt.Println(products.Write(ctx, "101", func(context.Context) error {
		table["101"] = Product{"kettle", 899}
		return nil
	}))
	fmt.Println(products.Get(ctx, "101"))
	_, err = products.Get(ctx, "102")
	fmt.Println(errors.Is(err, cache.ErrNotFound))
	// Output:
	// loading 101
	// {kettle 999} <nil>
	// {kettle 999} <nil>
	// <nil>
	// loading 101
	// {kettle 899} <nil>
	// loading 102
	// true
}

func ExampleTimedRefresh() {
	client, stop := exampleClient()
	defer stop()
	ctx := context.Background()

	var views *cache.Cache[int]
	views, _ = cache.New(client, "views", func(ctx context.Context, video string) (int, error) {
		_, err := views.Get(ctx, video)
		fmt.Println("another reader, meanwhile:", err)
		return 1200, nil
	}, cache.Options{Strategy: cache.TimedRefresh{Every: time.Minute}})
	defer views.Close()

	fmt.Println(views.Get(ctx, "cats"))
	// Output:
	// another reader, meanwhile: cache: not ready
	// 1200 <nil>
}

func ExampleTryLock() {
	client, stop := exampleClient()
	defer stop()
	ctx := context.Background()

	lock, _ := cache.TryLock(ctx, client, "nightly-report", time.Minute)
	_, err := cache.TryLock(ctx, client, "nightly-report", time.Minute)
	fmt.Println(err)
	fmt.Println(lock.Extend(ctx, time.Minute), lock.Unlock(ctx))
	fmt.Println(lock.Unlock(ctx))
	// Output:
	// cache: locked by another
	// <nil> <nil>
	// cache: the lock is no longer held
}

// exampleClient connects to a Redglass of its own. Yours needs only the call of rueidis.NewClient.
func exampleClient() (client rueidis.Client, stop func()) {
	dir := must(os.MkdirTemp("", "example"))
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	settings := must(config.Load([]string{"--dir", dir, "--appendonly", "no", "--save", ""}, nil))
	redglass := must(server.New(settings, []net.Listener{listener}, server.Options{Log: slog.New(slog.DiscardHandler)}))
	addr := listener.Addr().String()
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- redglass.Run(ctx) }()

	client = must(rueidis.NewClient(rueidis.ClientOption{InitAddress: []string{addr}}))
	return client, func() {
		client.Close()
		cancel()
		if err := errors.Join(<-stopped, redglass.Close(), os.RemoveAll(dir)); err != nil {
			log.Print(err)
		}
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
