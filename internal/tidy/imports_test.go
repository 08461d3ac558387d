package tidy

import (
	"go/parser"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/docpage"
)

const (
	module     = "github.com/redglass/redglass/"
	packageMap = "docs/architecture.md"

	inTheServer     = "The packages"
	besideTheServer = "Beside the server"
)

var packageRow = regexp.MustCompile(`(?m)^\| \[[^]]+\]\(\.\./([^)]+)\) \|`)

// packagesUnder returns the folders in one table of the map, from the top down.
func packagesUnder(t *testing.T, heading string) (folders []string) {
	t.Helper()
	_, section, _ := strings.Cut(read(t, packageMap), "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	for _, row := range packageRow.FindAllStringSubmatch(section, -1) {
		folders = append(folders, path.Clean(strings.TrimSuffix(row[1], "main.go")))
	}
	require.NotEmpty(t, folders, "%s has no table under %q", packageMap, heading)
	return folders
}

func importsOf(t *testing.T, file string) (imports []string) {
	t.Helper()
	for _, spec := range parse(t, file, parser.ImportsOnly).Imports {
		imports = append(imports, strings.Trim(spec.Path.Value, `"`))
	}
	return imports
}

func TestEveryPackageIsOnTheMap(t *testing.T) {
	var folders []string
	for _, file := range docpage.Files(t, ".go") {
		folders = append(folders, path.Dir(file))
	}
	slices.Sort(folders)
	mapped := append(packagesUnder(t, inTheServer), packagesUnder(t, besideTheServer)...)
	assert.ElementsMatch(t, slices.Compact(folders), mapped, "the folders (A) and %s (B)", packageMap)
}

// The benchmark and the tests' helpers are below nothing, so this also keeps them
// out of the server.
func TestImportsPointDown(t *testing.T) {
	layers := packagesUnder(t, inTheServer)
	for _, file := range docpage.Files(t, ".go") {
		layer := slices.Index(layers, path.Dir(file))
		if layer < 0 || strings.HasSuffix(file, "_test.go") {
			continue
		}
		for _, imported := range importsOf(t, file) {
			if folder, ours := strings.CutPrefix(imported, module); ours && slices.Index(layers, folder) <= layer {
				t.Errorf("%s imports %s, which is not below it in %s", file, folder, packageMap)
			}
		}
	}
}

func TestEventLoopKnowsNothingOfTheServer(t *testing.T) {
	for _, file := range docpage.Files(t, ".go") {
		if path.Dir(file) == "server/eventloop" && !strings.HasSuffix(file, "_test.go") {
			assert.NotContains(t, strings.Join(importsOf(t, file), " "), module, file)
		}
	}
}

func TestUnsafeIsConfined(t *testing.T) {
	for _, file := range docpage.Files(t, ".go") {
		if slices.Contains(importsOf(t, file), "unsafe") {
			assert.Contains(t, []string{"arena", "persist/fork", "server/eventloop"}, path.Dir(file), "%s imports unsafe", file)
		}
	}
}
