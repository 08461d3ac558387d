package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// Within and past the limit: A configuration file
func TestTheLargestFile(t *testing.T) {
	within := strings.Repeat("#", 16<<20)
	mustLoad(t, within)
	_, err := load(within + "#")
	assert.ErrorContains(t, err, "larger than 16 MiB")
}

// Within and past the limit: Files included within one another
func TestTheDeepestInclude(t *testing.T) {
	files := map[string]string{"1.conf": "hz 7"}
	for depth := 2; depth <= 33; depth++ {
		files[fmt.Sprint(depth, ".conf")] = fmt.Sprint("include ", depth-1, ".conf")
	}
	inFolderWith(t, files)
	assert.Equal(t, 7, mustLoad(t, "include 32.conf").Hz)
	_, err := load("include 33.conf")
	assert.ErrorContains(t, err, "too many levels")
}
