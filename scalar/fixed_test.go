package scalar

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCoordinatesHaveSeventeenDecimals(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		f := 180 * math.Pow(2*random.Float64()-1, 3)
		want := strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(f, 'f', 17, 64), "0"), ".")
		require.Equal(t, want, string(AppendCoordinate(nil, f)))
	}
	assert.Equal(t, "0", string(AppendCoordinate(nil, 0)))
	assert.Equal(t, "-180", string(AppendCoordinate(nil, -180)))
}

func TestDistancesHaveFourDecimals(t *testing.T) {
	for f, want := range map[float64]string{0: "0.0000", 0.00126: "0.0013", 0.99996: "1.0000", 166274.15156: "166274.1516", 0.03125: "0.0312"} {
		assert.Equal(t, want, string(AppendDistance(nil, f)))
	}
}
