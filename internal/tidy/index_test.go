package tidy

import (
	"go/ast"
	"go/token"
	"path"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/redglass/redglass/config"
	"github.com/redglass/redglass/evict"
	"github.com/redglass/redglass/internal/docpage"
	"github.com/redglass/redglass/internal/servertest"
)

type set map[string]bool

func (s set) add(names ...string) set {
	for _, name := range names {
		s[name] = true
	}
	return s
}

// sets has a set for each file or folder, and under anywhere their union.
type sets map[string]set

const anywhere = ""

func (s sets) add(place string, names ...string) {
	for _, place := range []string{place, anywhere} {
		if s[place] == nil {
			s[place] = set{}
		}
		s[place].add(names...)
	}
}

// An index is all that the docs may name.
type index struct {
	declared sets // by file
	owners   set  // the packages and types, whose members are declared as owner.name
	borrowed set  // the members that the code uses, which include those of its libraries

	// These are by folder.
	words     sets // of the strings outside tests
	flags     sets // of a program
	testFlags sets
	tests     sets // with examples, benchmarks and fuzzers
	answerers sets // the tests that call docpage.CheckAnswer

	experiments map[string]string // the folder of each
	commands    set               // in capitals; a subcommand is there after its command
	containers  set               // the commands that have subcommands
	options     sets              // the words of each command's syntax
	settings    set
	sources     []string // each Go file, with its spaces squeezed
}

var (
	word        = regexp.MustCompile(`[\w-]+`)
	testName    = regexp.MustCompile(`^(Test|Example|Benchmark|Fuzz)`)
	flagDefiner = regexp.MustCompile(`^(Bool|Duration|Float64|Int|Int64|String|Uint|Uint64)(Var)?$`)
	experiment  = regexp.MustCompile(`(?m)^\t\{"(\w+)", ".*", (\w+)\.\w+\},$`)
)

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

func newIndex(t *testing.T) *index {
	x := &index{
		declared: sets{}, owners: set{}, borrowed: set{},
		words: sets{}, flags: sets{}, testFlags: sets{}, tests: sets{}, answerers: sets{},
		experiments: map[string]string{}, commands: set{}, containers: set{}, options: sets{}, settings: set{},
	}
	for _, file := range docpage.Files(t, ".go") {
		if path.Dir(file) != "internal/tidy" { // whose broken pages name what does not exist
			x.addFile(file, parse(t, file, 0))
			x.sources = append(x.sources, squeeze(read(t, file)))
		}
	}
	for _, row := range experiment.FindAllStringSubmatch(read(t, "lab/main.go"), -1) {
		x.experiments[row[1]] = "lab/" + row[2]
	}
	x.addServer(t)
	return x
}

// addServer adds the names that are put together only as a server runs.
func (x *index) addServer(t *testing.T) {
	info := servertest.Epoll.Start(t).Dial(t).Do("INFO", "everything").Text
	x.words.add(anywhere, word.FindAllString(info, -1)...)
	for _, policy := range evict.Policies() {
		x.words.add(anywhere, policy.String())
	}
	for _, doc := range commandDocs(t) {
		command, _, isSubcommand := strings.Cut(doc.name, " ")
		x.commands.add(command, doc.name)
		x.options.add(command, word.FindAllString(doc.usage, -1)...)
		x.containers[command] = x.containers[command] || isSubcommand
	}
	config.NewTable().Get(config.Default(), [][]byte{[]byte("*")}, func(name []byte, _ string) { x.settings.add(string(name)) })
}

func (x *index) addFile(file string, tree *ast.File) {
	folder, isTest := path.Dir(file), strings.HasSuffix(file, "_test.go")
	x.declared.add(file, declarations(tree)...)
	x.owners.add(tree.Name.Name)
	flags, function := x.flags, ""
	if isTest {
		flags = x.testFlags
	}
	for node := range ast.Preorder(tree) {
		switch n := node.(type) {
		case *ast.TypeSpec:
			x.owners.add(n.Name.Name)
		case *ast.SelectorExpr:
			x.borrowed.add(n.Sel.Name)
		case *ast.FuncDecl:
			if function = n.Name.Name; isTest && n.Recv == nil && testName.MatchString(function) {
				x.tests.add(folder, function)
			}
		case *ast.BasicLit:
			if !isTest {
				x.words.add(folder, word.FindAllString(stringOf(n), -1)...)
			}
		case *ast.CallExpr:
			switch owner, name := callee(n); {
			case owner == "docpage" && name == "CheckAnswer":
				x.answerers.add(folder, function)
			case strings.HasPrefix(owner, "flag") && flagDefiner.MatchString(name) && len(n.Args) >= 3:
				flags.add(folder, stringOf(n.Args[len(n.Args)-3])) // the default and the usage follow it
			}
		}
	}
}

// stringOf is "" for all but a string literal.
func stringOf(e ast.Expr) (text string) {
	if literal, is := e.(*ast.BasicLit); is && literal.Kind == token.STRING {
		text, _ = strconv.Unquote(literal.Value)
	}
	return text
}

func callee(call *ast.CallExpr) (owner, name string) {
	if selector, is := call.Fun.(*ast.SelectorExpr); is {
		return firstName(selector.X), selector.Sel.Name
	}
	return "", ""
}
