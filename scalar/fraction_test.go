package scalar_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/scalar"
)

func TestIsPlainFraction(t *testing.T) {
	for text := range strings.FieldsSeq("0.5 -0.5 -3.25 0.000001 123456789.123456 99999999999999.9") {
		assert.True(t, scalar.IsPlainFraction([]byte(text)), text)
	}
	for text := range strings.SplitSeq(" - . 1 1. .5 -.5 --1.5 +1.5 01.5 1.50 0.0 1.5e3 1.2.3 1.-5 0.0000001 1234567890.123456 inf", " ") {
		assert.False(t, scalar.IsPlainFraction([]byte(text)), text)
	}
}

func TestAPlainFractionIsPrintedAsItStands(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for _, text := range rapid.SliceOfN(rapid.StringMatching(`-?(0|[0-9]{1,4}|[0-9]{8,15})\.0{0,5}[0-9]{1,7}`), 50, 50).Draw(t, "texts") {
			if scalar.IsPlainFraction([]byte(text)) {
				f, _ := scalar.ParseFloat([]byte(text))
				require.Equal(t, text, string(scalar.AppendFloat(nil, f)))
			}
		}
	})
}
