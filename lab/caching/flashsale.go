package caching

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/rueidis"

	"github.com/redglass/redglass/cache"
	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/lab/sentinel/rig"
)

// What the sale keeps in the cache: the stock, each buyer who has reserved an item, and the orders for the database.
const stockKey, buyersKey, ordersKey, consumerGroup = "{sale}:stock", "{sale}:buyers", "{sale}:orders", "shop"

// What a buyer is told. Only the database confirms or refuses.
const queued, soldOut, confirmed, refused = "queued", "sold out", "confirmed", "refused"

// reserveScript takes an item and queues the order, in one step. For a buyer who has done so it gives the news.
var reserveScript = rueidis.NewLuaScript(`
	local status = redis.call('HGET', KEYS[2], ARGV[1])
	if status then return status end
	if tonumber(redis.call('GET', KEYS[1])) <= 0 then return 'sold out' end
	redis.call('DECR', KEYS[1])
	redis.call('HSET', KEYS[2], ARGV[1], 'queued')
	redis.call('XADD', KEYS[3], '*', 'buyer', ARGV[1])
	return 'queued'`)

// FlashSale runs that experiment with the flags in args.
func FlashSale(args []string, out io.Writer) error {
	if job := os.Getenv(consumerJob); job != "" {
		return consume(job, out)
	}
	flags := flag.NewFlagSet("lab flashsale", flag.ContinueOnError)
	buyers := flags.Int("buyers", 100_000, "how many want an item")
	items := flags.Int("items", 999, "how many there are")
	check := func() error {
		if *items < 10 || *items > 10_000 || *buyers < *items || *buyers > 10_000_000 {
			return errors.New("-items must be from 10 to 10,000, and -buyers from that to 10,000,000")
		}
		return nil
	}
	return run(flags, args, out, check, func(l *lab, ctx context.Context) error { return l.flashSale(ctx, *buyers, *items) })
}

type sale struct {
	*lab
	buyers, items int
	rig           *rig.Rig
	client        rueidis.Client
	page          *cache.Cache[int] // what each buyer looks at first
	began         time.Time
	fail          context.CancelCauseFunc

	door    chan struct{} // a place in it for each request in progress
	inside  sync.WaitGroup
	arrived int

	mutex    sync.Mutex
	told     map[string]int
	promised map[string]bool // the buyers who were told "confirmed"
}

func (l *lab) flashSale(ctx context.Context, buyers, items int) error {
	logging.Disable() // the rig's client would report each refused connection
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	ctx, fail := context.WithCancelCause(ctx)
	s := &sale{
		lab: l, buyers: buyers, items: items, rig: &rig.Rig{Dir: l.dir, Program: l.program}, fail: fail,
		door: make(chan struct{}, 200), told: map[string]int{}, promised: map[string]bool{},
	}
	defer s.rig.Stop()
	l.printf("Starting a primary, two replicas and three sentinels...\n\n")
	sentinels, err := s.startServers(ctx)
	if err != nil {
		return err
	}
	if s.client, err = connectThrough(sentinels); err != nil {
		return err
	}
	defer s.client.Close()
	s.page = newCache(s.client, "prices", l.shop.price, cache.Options{Local: &cache.Local{}, Timeout: time.Second})
	defer s.page.Close()
	defer s.inside.Wait()
	defer fail(nil)
	if err := errors.Join(
		l.shop.stockUp(ctx, 1, items),
		do(ctx, s.client, "SET", stockKey, strconv.Itoa(items)).Error(),
		do(ctx, s.client, "XGROUP", "CREATE", ordersKey, consumerGroup, "0", "MKSTREAM").Error(),
	); err != nil {
		return err
	}
	if err := s.sell(ctx, sentinels); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return s.audit(ctx)
}

func (s *sale) startServers(ctx context.Context) (sentinels []string, err error) {
	err = s.rig.StartNode(ctx, rig.Redglass, "")
	for i := 0; i < 2 && err == nil; i++ {
		err = s.rig.StartNode(ctx, rig.Redglass, s.rig.Nodes[0].Addr)
	}
	if err == nil {
		err = s.rig.StartSentinels([]rig.Kind{rig.Redglass, rig.Redglass, rig.Redglass}, time.Second, 3*time.Second)
	}
	if err == nil {
		err = s.rig.AwaitSentinels(ctx)
	}
	for _, sentinel := range s.rig.Sentinels {
		sentinels = append(sentinels, sentinel.Addr)
	}
	return sentinels, err
}

func connectThrough(sentinels []string) (rueidis.Client, error) {
	return rueidis.NewClient(rueidis.ClientOption{InitAddress: sentinels, Sentinel: rueidis.SentinelOption{MasterSet: rig.Group}})
}

func (s *sale) note(format string, args ...any) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.printf("%6.2f s  %s\n", time.Since(s.began).Seconds(), fmt.Sprintf(format, args...))
}

// sell lets the first buyers in by tenths of the stock, so that each failure comes while there is some left.
func (s *sale) sell(ctx context.Context, sentinels []string) error {
	tenth := s.items / 10
	first, err := startConsumer(ctx, job{Shop: s.shop.shopAddress, Sentinels: sentinels, StallAt: 2 * tenth}, s.fail)
	if err != nil {
		return err
	}
	defer first.kill()
	s.began = time.Now()
	s.note("the sale opens: %d items, %d buyers", s.items, s.buyers)
	s.admit(ctx, 4*tenth)
	select {
	case <-first.stalled:
	case <-ctx.Done():
		return ctx.Err()
	}
	first.kill()
	s.note("KILLED the consumer, which had committed order %d and not acknowledged it", 2*tenth)
	second, err := startConsumer(ctx, job{Shop: s.shop.shopAddress, Sentinels: sentinels}, s.fail)
	if err != nil {
		return err
	}
	defer second.kill()
	if err := s.awaitConfirmed(ctx, 4*tenth); err != nil {
		return err
	}
	s.note("another consumer has claimed its entries; %d orders are confirmed", 4*tenth)
	if err := s.killPrimary(ctx, tenth); err != nil {
		return err
	}
	s.inside.Go(func() {
		if peer.Await(ctx, "a new primary", func() bool { return do(ctx, s.client, "GET", stockKey).Error() == nil }) == nil {
			s.note("a replica has taken over")
		}
	})
	for quarter := 1; quarter <= 4; quarter++ {
		if s.admit(ctx, s.buyers*quarter/4); ctx.Err() == nil {
			s.note("%d buyers have come", s.arrived)
		}
	}
	if s.inside.Wait(); ctx.Err() == nil {
		s.note("every buyer has an answer")
	}
	return ctx.Err()
}

// killPrimary does so at the worst time: the replicas lack both orders that are confirmed and orders that are queued.
func (s *sale) killPrimary(ctx context.Context, tenth int) error {
	if err := s.cutReplication(ctx); err != nil {
		return err
	}
	s.note("replication is cut, so that the failover will lose what follows")
	s.admit(ctx, 6*tenth)
	if err := s.awaitConfirmed(ctx, 6*tenth); err != nil {
		return err
	}
	s.admit(ctx, 7*tenth)
	s.rig.Nodes[0].Stop()
	believed, err := s.rig.Nodes[1].Client.Get(ctx, stockKey).Int()
	left, stockErr := s.shop.number(ctx, "SELECT stock FROM @products")
	if err := cmp.Or(err, stockErr); err != nil {
		return err
	}
	s.note("KILLED the cache's primary: the database has %d in stock, and the replicas %d", left, believed)
	return nil
}

// cutReplication has the primary drop its replicas and refuse them, once they have all that it has. WAIT is about its own
// connection's last write.
func (s *sale) cutReplication(ctx context.Context) error {
	primary := s.rig.Nodes[0].Client.Conn()
	defer primary.Close()
	return cmp.Or(
		primary.IncrBy(ctx, stockKey, 0).Err(),
		peer.Await(ctx, "the replicas", func() bool { return primary.Do(ctx, "WAIT", 2, 100).Val() == int64(2) }),
		primary.Do(ctx, "ACL", "SETUSER", "default", "-psync", "-sync").Err(),
		primary.Do(ctx, "CLIENT", "KILL", "TYPE", "replica").Err())
}

func (s *sale) awaitConfirmed(ctx context.Context, n int) error {
	return peer.Await(ctx, "confirmations", func() bool {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		return s.told[confirmed] >= n
	})
}

// admit lets buyers in until that many have come.
func (s *sale) admit(ctx context.Context, total int) {
	for ; s.arrived < total && ctx.Err() == nil; s.arrived++ {
		buyer := strconv.Itoa(s.arrived)
		s.door <- struct{}{}
		s.inside.Go(func() {
			answer := s.buy(ctx, buyer, sync.OnceFunc(func() { <-s.door }))
			s.mutex.Lock()
			defer s.mutex.Unlock()
			if s.told[answer]++; answer == confirmed {
				s.promised[buyer] = true
			}
		})
	}
}

// buy asks until there is a final answer. Asking again is safe, and queues the order anew if a failover has lost it.
func (s *sale) buy(ctx context.Context, buyer string, leaveDoor func()) (answer string) {
	defer leaveDoor()
	_, _ = s.page.Get(ctx, product) // one who cannot see the page still tries to buy
	for mayHaveOrder := false; ctx.Err() == nil; sleep(ctx, 100*time.Millisecond) {
		answer, err := reserveScript.Exec(ctx, s.client, []string{stockKey, buyersKey, ordersKey}, []string{buyer}).ToString()
		if answer == soldOut && mayHaveOrder {
			// The old primary may have passed the order on. Only the database can say, and make sure that it stays so.
			if answer, err = s.shop.decide(ctx, buyer, false); err != nil {
				s.fail(err)
			}
		}
		if err == nil && answer != queued {
			return answer
		}
		if mayHaveOrder = true; err == nil {
			leaveDoor()
		}
	}
	return ""
}

func (s *sale) audit(ctx context.Context) error {
	orders := map[string]bool{}
	err := s.shop.column(ctx, "SELECT buyer FROM @orders WHERE status = 'confirmed'", func(buyer string) { orders[buyer] = true })
	left, stockErr := s.shop.number(ctx, "SELECT stock FROM @products")
	if err := errors.Join(err, stockErr); err != nil {
		return err
	}
	lost := 0
	for buyer := range s.promised {
		if !orders[buyer] {
			lost++
		}
	}
	page := s.page.Stats()
	s.printf(`
Views of the product's page
  from the local tier        %8d
  from the cache             %8d
  from the database          %8d, in %d queries
Buyers
  confirmed                  %8d
  sold out, said the cache   %8d
  refused by the database    %8d
The database
  orders                     %8d
  stock left                 %8d
  oversold                   %8d
  confirmed orders lost      %8d
`, page.LocalHits, page.Hits, page.Misses, page.Loads, s.told[confirmed], s.told[soldOut], s.told[refused],
		len(orders), left, max(len(orders)-s.items, 0), lost)
	if left < 0 || len(orders)+left != s.items || !maps.Equal(orders, s.promised) {
		return errors.New("the orders, the stock and what the buyers were told do not agree")
	}
	return nil
}
