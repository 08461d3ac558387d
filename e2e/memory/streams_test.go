package memory

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redglass/redglass/internal/servertest"
)

func TestAPendingListCountsAsMemory(t *testing.T) {
	const entries = 5000
	c := servertest.Epoll.Start(t).Dial(t)
	usage := func() int {
		bytes, _ := strconv.Atoi(c.Do("MEMORY", "USAGE", "jobs").Text)
		return bytes
	}
	c.Check("+OK", "XGROUP", "CREATE", "jobs", "crew", "0", "MKSTREAM")
	for range entries {
		c.Do("XADD", "jobs", "*", "a", "b")
	}
	used, size := c.InfoInt("used_memory"), usage()
	c.Check("+OK", "CONFIG", "SET", "maxmemory", strconv.Itoa(used+10*entries))

	c.Do("XREADGROUP", "GROUP", "crew", "ann", "STREAMS", "jobs", ">")
	assert.Greater(t, usage()-size, 50*entries)
	assert.Equal(t, usage()-size, c.InfoInt("used_memory")-used)
	assert.Contains(t, c.Do("XADD", "jobs", "*", "a", "b").Text, "OOM")

	c.Check(":1", "XGROUP", "DESTROY", "jobs", "crew")
	assert.Equal(t, servertest.Bulk, c.Do("XADD", "jobs", "*", "a", "b").Kind)
}
