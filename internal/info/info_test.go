package info

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheText(t *testing.T) {
	var r Report
	r.Section("One")
	r.Text("path", "a\r\nrole:b")
	r.Count("n", -12)
	r.Flag("on", true)
	r.Zeros("a", "b")
	r.Section("Two")
	r.Size("small", 1023)
	r.Size("large", 3<<19)
	r.Decimal("none", Percent(0, 0), 2)
	r.Percentage("third", Percent(1, 3))
	r.Field("db", "0").Int("keys", 10).Decimal("x", 1.5, 3).End()
	r.Line().Text("name", "").Bytes("addr", []byte("here")).End()
	assert.Equal(t, "# One\r\npath:a  role:b\r\nn:-12\r\non:1\r\na:0\r\nb:0\r\n\r\n"+
		"# Two\r\nsmall:1023\r\nsmall_human:1023B\r\nlarge:1572864\r\nlarge_human:1.50M\r\nnone:0.00\r\nthird:33.33%\r\n"+
		"db0:keys=10,x=1.500\r\nname= addr=here\n", string(r.Take()))
	assert.Empty(t, r.Take())
}
