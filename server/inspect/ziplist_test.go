package inspect

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/ziplist"
)

// Commands would take minutes to make such a ziplist, since each searches it first.
func TestAZiplistTooLongForItsHeader(t *testing.T) {
	mem := arena.New()
	defer mem.Close()
	ref := ziplist.New(mem)
	stored, length := ziplist.At(mem, &ref), 0
	show := func(entries int, from, find []byte) (*Ziplist, error) {
		for ; length < entries; length++ {
			stored.Append(scalar.Int(int64(length)))
		}
		v, err := (&request{count: 2, from: from, find: find}).pairs(stored.View())
		z, _ := v.(*Ziplist)
		return z, err
	}
	z, err := show(70_000, []byte("-2"), nil)
	require.NoError(t, err)
	assert.Equal(t, []any{"69999", 65535, Page{From: "69998"}}, []any{z.Entries[1].Value, z.Len, z.Page})

	z, err = show(140_000, nil, []byte("135000"))
	require.NoError(t, err)
	assert.True(t, z.Entries[0].Found)
	assert.Equal(t, Page{"135000", "135002"}, z.Page)
}
