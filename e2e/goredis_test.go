package e2e

import (
	"strconv"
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
