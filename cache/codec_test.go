package cache

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// checkCodec demands that a value is refused or comes back as it was, and that whatever answers on the server
// is an error or a value that can be stored again.
func checkCodec[V any](t *testing.T, v V, found entry) {
	c, err := newCodec[V](nil)
	require.NoError(t, err)
	values := []V{v}
	if found.answers() {
		if v, err := c.decode(found); err == nil {
			values = append(values, v)
		}
	}
	for _, want := range values {
		if stored, err := c.encode(want); err == nil {
			require.True(t, stored.answers())
			got, err := c.decode(stored)
			require.NoError(t, err)
			require.Equal(t, want, got)
		}
	}
}

func FuzzCodec(f *testing.F) {
	for _, seed := range []string{"", "-", "?lease", "=\xff", `={"Name": "a\u00e9", "Extra": [1, {"b": null}]}`} {
		f.Add(seed, int64(1)<<53+1)
	}
	type row struct {
		Name  string
		Count int64
		Extra any
	}
	f.Fuzz(func(t *testing.T, text string, n int64) {
		checkCodec(t, text, entry(text))
		checkCodec(t, row{text, n, map[string]any{text: float64(n)}}, entry(text))
	})
}
