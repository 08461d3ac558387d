package tidy

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// root is the repository. Every other path here is relative to it.
const root = "../.."

func exists(file string) bool {
	_, err := fs.Stat(os.DirFS(root), path.Clean(file))
	return err == nil
}

// read returns a file's text with Unix line ends, however it was checked out.
func read(t *testing.T, file string) string {
	t.Helper()
	text, err := fs.ReadFile(os.DirFS(root), file)
	require.NoError(t, err)
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// parse takes no notice of build tags, so the rules hold for every system.
func parse(t *testing.T, file string, mode parser.Mode) *ast.File {
	t.Helper()
	tree, err := parser.ParseFile(token.NewFileSet(), file, read(t, file), mode|parser.SkipObjectResolution)
	require.NoError(t, err)
	return tree
}

// declarations returns the names that a Go file declares at its top level. A
// method or a field is there twice: alone, and as Type.name.
func declarations(tree *ast.File) (names []string) {
	members := func(owner string, idents ...*ast.Ident) {
		for _, ident := range idents {
			names = append(names, ident.Name, owner+"."+ident.Name)
		}
	}
	ast.Inspect(tree, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.File, *ast.GenDecl:
			return true
		case *ast.ValueSpec:
			members(tree.Name.Name, n.Names...)
		case *ast.FuncDecl:
			if n.Recv == nil {
				members(tree.Name.Name, n.Name)
			} else {
				members(firstName(n.Recv.List[0].Type), n.Name)
			}
		case *ast.TypeSpec:
			members(tree.Name.Name, n.Name)
			for inner := range ast.Preorder(n.Type) {
				if field, isField := inner.(*ast.Field); isField {
					members(n.Name.Name, field.Names...)
				}
			}
		}
		return false
	})
	return names
}

// firstName is T for the receivers T, *T and T[E].
func firstName(receiver ast.Expr) string {
	for node := range ast.Preorder(receiver) {
		if ident, isIdent := node.(*ast.Ident); isIdent {
			return ident.Name
		}
	}
	return ""
}
