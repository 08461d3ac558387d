package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/redglass/redglass/internal/textfile"
)

const (
	errArgumentCount problem = "wrong number of arguments"

	// maxIncludeDepth stops a file that includes itself.
	maxIncludeDepth = 32
)

// Load reads a command line of the form [file] [-] [--name value ...], where
// "-" stands for stdin. The file is read first, then stdin, then the options.
// Later directives override earlier ones, except that save rules add up.
func Load(args []string, stdin io.Reader) (*Config, error) {
	args, sentinel := takeSentinelFlag(args)
	line, err := parseCommandLine(args)
	if err != nil {
		return nil, err
	}
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	l := newLoader(dir)
	l.beSentinel(sentinel)
	c := l.config
	if line.file != "" {
		c.File = resolve(c.Dir, line.file)
		if err := l.include(line.file); err != nil {
			return nil, err
		}
	}
	if line.stdin {
		if err := l.read("standard input", stdin); err != nil {
			return nil, err
		}
	}
	if err := l.applyAll(line.options); err != nil {
		return nil, err
	}
	// Only the last word counts: --socket-mark-id 0 makes up for a file's 1.
	if name, why := c.refusal(); why != nil {
		return nil, fmt.Errorf("%s: %s: %w", l.last(name).origin, name, why)
	}
	if err := c.checkFileNames(); err != nil {
		return nil, err
	}
	if err := c.checkCluster(); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Config) checkFileNames() error {
	if strings.EqualFold(c.DBFilename, c.AppendFilename) { // some file systems ignore case
		return problem("dbfilename and appendfilename must differ, or each file would overwrite the other")
	}
	return nil
}

// A loader applies directives to a Config.
type loader struct {
	config  *Config
	index   map[string]setting
	applied map[string][]directive // in order, by the first name of their setting
	depth   int                    // of includes
	rules   []SaveRule             // from the save directives so far
}

func newLoader(dir string) *loader {
	c := Default()
	c.Dir, c.StartDir = dir, dir
	return &loader{config: c, index: c.byName(), applied: map[string][]directive{}}
}

// last returns the latest directive of a name, or a zero one.
func (l *loader) last(name string) (d directive) {
	if all := l.applied[name]; len(all) > 0 {
		d = all[len(all)-1]
	}
	return d
}

// include reads a file, or all that match a pattern, which may be none.
func (l *loader) include(pattern string) error {
	if l.depth++; l.depth > maxIncludeDepth {
		return problem("too many levels of include; does a file include itself?")
	}
	defer func() { l.depth-- }()

	paths := []string{resolve(l.config.Dir, pattern)}
	if _, err := os.Stat(paths[0]); err != nil && strings.ContainsAny(pattern, "*?[") {
		if paths, err = filepath.Glob(resolve(literally(l.config.Dir), pattern)); err != nil {
			return err
		}
	}
	for _, path := range paths {
		if err := l.readFile(path); err != nil {
			return err
		}
	}
	return nil
}

// literally returns the pattern that matches only a path, which may be such as "Redis [old]".
func literally(path string) string {
	return filepath.FromSlash(strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]", `\`, `\\`).Replace(filepath.ToSlash(path)))
}

func (l *loader) readFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return l.read(path, file)
}

func (l *loader) read(source string, r io.Reader) error {
	directives, err := parseFile(source, r)
	if err != nil {
		return err
	}
	return l.applyAll(directives)
}

// A placedError says where its directive stands.
type placedError struct {
	origin string
	cause  error
}

func (e placedError) Error() string { return e.origin + ": " + e.cause.Error() }
func (e placedError) Unwrap() error { return e.cause }

func (l *loader) applyAll(directives []directive) error {
	for _, d := range directives {
		err := l.apply(d)
		if placed, ok := errors.AsType[placedError](err); ok {
			return placed // in an included file
		}
		if err != nil {
			return placedError{d.origin, fmt.Errorf("%w%s", err, textfile.Hint(append([]string{d.name}, d.args...)...))}
		}
	}
	return nil
}

func (l *loader) apply(d directive) (err error) {
	s, isSetting := l.index[d.name]
	why, isRefused := refusedDirectives[d.name]
	name := cmp.Or(s.name(), d.name)
	l.applied[name] = append(l.applied[name], d)
	switch {
	case d.name == "save":
		err = l.addSaveRules(d.args)
	case isSetting && (s.list || len(d.args) == 1):
		err = s.set(strings.Join(d.args, " "))
	case d.name == "include" && len(d.args) == 1:
		err = l.include(d.args[0])
	case d.name == "rename-command" && len(d.args) == 2:
		l.config.RenamedCommands = append(l.config.RenamedCommands, Rename{d.args[0], d.args[1]})
	case d.name == "user" && len(d.args) > 0:
		l.config.Users = append(l.config.Users, User{d.origin, d.args[0], d.args[1:]})
	case d.name == "sentinel":
		err = l.addSentinelDirective(d)
	case isRefused:
		err = why
	case slices.Contains(l.names(), d.name):
		err = errArgumentCount
	default:
		return l.unknown(d)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", d.name, err)
	}
	return nil
}

// addSaveRules adds to the rules of earlier directives, but not to the default
// ones. A lone "" drops them all.
func (l *loader) addSaveRules(args []string) error {
	var more []SaveRule
	if err := saveRules(&more).set(strings.Join(args, " ")); err != nil {
		return err
	}
	if slices.Equal(args, []string{""}) {
		l.rules = nil
	}
	l.rules = append(l.rules, more...)
	l.config.SaveRules = l.rules
	return nil
}

// names lists every word that can begin a directive.
func (l *loader) names() []string {
	names := slices.Sorted(maps.Keys(l.index))
	names = append(names, slices.Sorted(maps.Keys(refusedDirectives))...)
	return append(names, "include", "rename-command", "sentinel", "user")
}

// unknown explains a name that is no directive's. It takes care not to repeat a
// password that was joined to its name, or that strayed onto a line of its own.
func (l *loader) unknown(d directive) error {
	const longest = 64 // more than any real name; it bounds the search
	rest := strings.TrimLeft(d.name, "abcdefghijklmnopqrstuvwxyz0123456789-_.")
	name := d.name[:min(len(d.name)-len(rest), longest)]
	nearest := slices.MinFunc(l.names(), func(a, b string) int {
		return levenshtein.ComputeDistance(name, a) - levenshtein.ComputeDistance(name, b)
	})
	switch {
	case name == nearest:
		return fmt.Errorf("%s: put a space, and nothing else, between the name and its value", name)
	case len(d.args) == 0 && levenshtein.ComputeDistance(name, nearest) > 2, name == "":
		return problem("expected a setting's name and then its value")
	default:
		return fmt.Errorf("unknown setting %q; the nearest is %q", name, nearest)
	}
}
