package apps

import (
	"errors"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/servertest"
)

func TestGoRedis(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		for _, protocol := range []int{2, 3} {
			t.Run("RESP"+strconv.Itoa(protocol), func(t *testing.T) {
				s := tr.StartWith(t, servertest.Setup{
					Clock: new(servertest.Clock), Settings: []string{"--requirepass", "sesame"},
				})
				client := redis.NewClient(&redis.Options{
					Addr: s.Addr.String(), Protocol: protocol, Password: "sesame", DB: 2, ClientName: "app",
					MaxRetries: -1, ReadTimeout: 30 * time.Second,
				})
				defer client.Close()
				checkHandshake(t, client, protocol)
				checkEachType(t, client)
				checkPipelineAndScan(t, client)
				checkOptimisticLocking(t, client)
				checkWorkQueue(t, client)
				checkPubSub(t, client)
				checkScript(t, client)
			})
		}
	})
}

func checkHandshake(t *testing.T, client *redis.Client, protocol int) {
	info, err := client.ClientInfo(t.Context()).Result()
	require.NoError(t, err)
	assert.Equal(t, "app", info.Name)
	assert.Equal(t, 2, info.DB)
	assert.Equal(t, protocol, info.Resp)
	assert.Contains(t, info.LibName, "go-redis")

	commands, err := client.Command(t.Context()).Result()
	require.NoError(t, err)
	require.Contains(t, commands, "get")
	assert.True(t, commands["get"].ReadOnly)
	assert.Equal(t, map[string]string{"databases": "16"}, client.ConfigGet(t.Context(), "databases").Val())
}

func checkEachType(t *testing.T, client *redis.Client) {
	ctx := t.Context()
	require.ErrorIs(t, client.Get(ctx, "string").Err(), redis.Nil)
	require.NoError(t, client.Set(ctx, "string", "v", time.Minute).Err())
	assert.Equal(t, "v", client.Get(ctx, "string").Val())
	assert.Equal(t, time.Minute, client.TTL(ctx, "string").Val())
	require.ErrorContains(t, client.LPush(ctx, "string", "x").Err(), "WRONGTYPE")

	fields := map[string]string{"a": "1", "b": "2"}
	require.NoError(t, client.HSet(ctx, "hash", fields).Err())
	assert.Equal(t, fields, client.HGetAll(ctx, "hash").Val())

	require.NoError(t, client.RPush(ctx, "list", "a", "b", "c").Err())
	assert.Equal(t, []string{"c", "b"}, client.RPopCount(ctx, "list", 2).Val())

	require.NoError(t, client.SAdd(ctx, "set", "a", "b").Err())
	assert.ElementsMatch(t, []string{"a", "b"}, client.SMembers(ctx, "set").Val())

	members := []redis.Z{{Score: -1.5, Member: "a"}, {Score: 2, Member: "b"}}
	require.NoError(t, client.ZAdd(ctx, "zset", members...).Err())
	assert.Equal(t, members, client.ZRangeWithScores(ctx, "zset", 0, -1).Val())
}

func checkPipelineAndScan(t *testing.T, client *redis.Client) {
	ctx := t.Context()
	pipeline := client.Pipeline()
	for i := range 300 {
		pipeline.Incr(ctx, "counter:"+strconv.Itoa(i))
	}
	_, err := pipeline.Exec(ctx)
	require.NoError(t, err)

	found := map[string]bool{}
	keys := client.Scan(ctx, 0, "counter:*", 20).Iterator()
	for key := range keys.Vals(ctx) {
		found[key] = true
	}
	require.NoError(t, keys.Err())
	assert.Len(t, found, 300)
}

// Eight clients add to one counter by reading it and writing it back. None may be lost.
func checkOptimisticLocking(t *testing.T, client *redis.Client) {
	const workers, each = 8, 25
	ctx := t.Context()
	require.NoError(t, client.Set(ctx, "stock", 0, 0).Err())
	addOne := func(tx *redis.Tx) error {
		n, err := tx.Get(ctx, "stock").Int()
		if err == nil {
			_, err = tx.TxPipelined(ctx, func(p redis.Pipeliner) error { return p.Set(ctx, "stock", n+1, 0).Err() })
		}
		return err
	}
	var all sync.WaitGroup
	for range workers {
		all.Go(func() {
			for done := 0; done < each; {
				if err := client.Watch(ctx, addOne, "stock"); !errors.Is(err, redis.TxFailedErr) {
					assert.NoError(t, err)
					done++
				}
			}
		})
	}
	all.Wait()
	assert.Equal(t, strconv.Itoa(workers*each), client.Get(ctx, "stock").Val())
}

// One consumer takes a job and dies, and another takes it over.
func checkWorkQueue(t *testing.T, client *redis.Client) {
	ctx := t.Context()
	require.NoError(t, client.XGroupCreateMkStream(ctx, "jobs", "workers", "$").Err())
	taken := make(chan []redis.XStream)
	go func() {
		taken <- client.XReadGroup(ctx, &redis.XReadGroupArgs{Group: "workers", Consumer: "first", Streams: []string{"jobs", ">"}}).Val()
	}()
	id, err := client.XAdd(ctx, &redis.XAddArgs{Stream: "jobs", Values: []string{"task", "mail"}}).Result()
	require.NoError(t, err)
	got := <-taken
	require.Len(t, got, 1)
	require.Len(t, got[0].Messages, 1)
	assert.Equal(t, id, got[0].Messages[0].ID)

	claimed, _, err := client.XAutoClaim(ctx, &redis.XAutoClaimArgs{Stream: "jobs", Group: "workers", Consumer: "second", Start: "0"}).Result()
	require.NoError(t, err)
	assert.Equal(t, got[0].Messages, claimed)
	assert.Equal(t, map[string]int64{"second": 1}, client.XPending(ctx, "jobs", "workers").Val().Consumers)
	assert.EqualValues(t, 1, client.XAck(ctx, "jobs", "workers", id).Val())

	info, err := client.XInfoStreamFull(ctx, "jobs", 10).Result()
	require.NoError(t, err)
	require.Len(t, info.Groups, 1)
	assert.Len(t, info.Groups[0].Consumers, 2)
	assert.Zero(t, info.Groups[0].PelCount)
}

func checkPubSub(t *testing.T, client *redis.Client) {
	ctx := t.Context()
	news := client.PSubscribe(ctx, "news:*")
	defer news.Close()
	_, err := news.Receive(ctx)
	require.NoError(t, err)
	require.NoError(t, news.Ping(ctx))
	assert.EqualValues(t, 1, client.Publish(ctx, "news:uk", "rain").Val())
	message, err := news.ReceiveMessage(ctx)
	require.NoError(t, err)
	assert.Equal(t, &redis.Message{Pattern: "news:*", Channel: "news:uk", Payload: "rain"}, message)
}

// Run tries EVALSHA, and needs the right error to fall back on EVAL.
func checkScript(t *testing.T, client *redis.Client) {
	ctx := t.Context()
	unlock := redis.NewScript(`if redis.call("GET", KEYS[1]) == ARGV[1] then return redis.call("DEL", KEYS[1]) end return 0`)
	require.True(t, client.SetNX(ctx, "lock", "mine", time.Minute).Val())
	assert.Equal(t, int64(0), unlock.Run(ctx, client, []string{"lock"}, "yours").Val())
	assert.Equal(t, int64(1), unlock.EvalSha(ctx, client, []string{"lock"}, "mine").Val())
}
