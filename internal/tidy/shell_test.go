package tidy

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/redglass/redglass/config"
)

// A shellWord is quoted text, an operator, or bare text.
var shellWord = regexp.MustCompile(`'[^']*'|"[^"]*"|[;|&\n]|#.*|[^\s;|&]+`)

// isOthersProgram picks out the programs whose arguments are not checked.
func isOthersProgram(name string) bool {
	return slices.Contains(strings.Fields("cat chmod cp echo grep kill openssl redis-benchmark redis-server sleep ssh strace sudo tail tclsh truncate xxd"), name)
}

func isCommandLine(span string) bool {
	program, _, _ := strings.Cut(span, " ")
	return isOthersProgram(program) || slices.Contains([]string{"go", "redglass", "redis-cli"}, program)
}

func shellRule() rule {
	return rule{"commands", (*review).checkShell, []string{
		"`go test ./none`",
		"`go test ./dict -run TestNothing`", // which would pass
		"`go test ./dict -v -run 'Example_rehash|Example_spans'`",
		"`go test ./dict -run=TestNothing`",
		"`go test ./dict -bench Nothing`",
		"`go test ./dict -fuzz FuzzNothing`",
		"`go test ./dict -seed 7`",
		"`go doc ./none`",
		"`go run ./lab nothing`",
		"`go run ./lab gossip -rate 5`",
		"`go run ./bench -speed`",
		"`go run . --maxmemroy 1gb`",
		"```sh\necho a | redglass --hz \\\n  fast # a comment\n```",
		"```sh\nsleep 1; redis-cli -p 7000 BGSAFE\n```",
		"```sh\n.ci/none\n```",
	}}
}

func (r *review) checkShell() {
	scripts := slices.DeleteFunc(spans(r.Prose), func(span string) bool { return !isCommandLine(span) })
	for _, b := range r.Blocks {
		if b.Language == "sh" {
			scripts = append(scripts, strings.ReplaceAll(b.Text, "\\\n", ""))
		}
	}
	var line []string
	for _, w := range shellWord.FindAllString(strings.Join(scripts, "\n")+"\n", -1) {
		switch {
		case !strings.ContainsAny(w[:1], ";|&\n#"):
			line = append(line, strings.Trim(w, `'"`))
		case len(line) > 0:
			r.checkProgram(line[0], line[1:])
			line = nil
		}
	}
}

func (r *review) checkProgram(program string, args []string) {
	switch {
	case program == "go" && len(args) > 1:
		r.checkGo(args[0], args[1:])
	case program == "redglass":
		r.checkServerOptions(args)
	case program == "redis-cli":
		r.checkClientArguments(args)
	case !isOthersProgram(program) && !exists(program):
		r.fault("there is no program %s; if it is not ours, add it to isOthersProgram", program)
	}
}

func (r *review) checkGo(verb string, args []string) {
	at := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, ".") })
	if at < 0 || !exists(strings.TrimSuffix(args[at], "...")) {
		r.fault("go %s %v names no package", verb, args)
		return
	}
	switch folder, rest := path.Clean(args[at]), args[at+1:]; {
	case verb == "test":
		r.checkGoTest(folder, args)
	case verb != "run" || len(rest) == 0:
	case folder == ".":
		r.checkServerOptions(rest)
	case folder != "lab":
		r.checkFlags(rest, r.flags[folder], "h")
	case r.experiments[rest[0]] == "":
		r.fault("the lab has no experiment %s", rest[0])
	default:
		r.checkFlags(rest, r.flags[r.experiments[rest[0]]], "h")
	}
}

// flagsIn returns each flag's value, or else the word that follows it.
func flagsIn(args []string) map[string]string {
	flags := map[string]string{}
	for i, arg := range args {
		if name, value, joined := strings.Cut(strings.TrimLeft(arg, "-"), "="); strings.HasPrefix(arg, "-") {
			if !joined && i+1 < len(args) {
				value = args[i+1]
			}
			flags[name] = value
		}
	}
	return flags
}

func (r *review) checkFlags(args []string, declared set, standard ...string) {
	for name := range flagsIn(args) {
		if !declared[name] && !slices.Contains(standard, name) {
			r.fault("%v: there is no flag -%s", args, name)
		}
	}
}

// A go test that matches nothing still passes, so a reader would not be told.
func (r *review) checkGoTest(folder string, args []string) {
	declared := r.testFlags[folder]
	if folder == "internal/tidy" { // which is not in the index
		declared = set{"update": true}
	}
	r.checkFlags(args, declared, "bench", "benchtime", "count", "fuzz", "race", "run", "tags", "timeout", "v")
	for flag, kind := range map[string]string{"run": "", "bench": "Benchmark", "fuzz": "Fuzz"} {
		patterns, _, _ := strings.Cut(flagsIn(args)[flag], "/")
		for pattern := range strings.SplitSeq(patterns, "|") {
			if pattern != "" && pattern != "^$" && !r.hasTest(folder, kind, pattern) {
				r.fault("-%s %s matches nothing in %s", flag, pattern, folder)
			}
		}
	}
}

func (r *review) hasTest(folder, kind, pattern string) bool {
	for name := range r.tests[folder] {
		if matches, _ := regexp.MatchString(pattern, name); matches && strings.HasPrefix(name, kind) {
			return true
		}
	}
	return false
}

// checkServerOptions loads the options, less those that name a file or are not settings.
func (r *review) checkServerOptions(args []string) {
	var options []string
	skipping := true
	for _, arg := range args {
		if strings.HasPrefix(arg, "--") {
			skipping = slices.Contains([]string{"--check", "--dir", "--fix", "--help", "--sentinel", "--version"}, arg)
		}
		if !skipping {
			options = append(options, arg)
		}
	}
	if _, err := config.Load(options, nil); err != nil {
		r.fault("redglass %v: %v", args, err)
	}
}

// checkClientArguments checks the command, if redis-cli is given one.
func (r *review) checkClientArguments(args []string) {
	for i, arg := range args {
		switch {
		case arg == "--cluster": // what follows is redis-cli's own
			return
		case !capitals.MatchString(arg) || i > 0 && args[i-1] == "-a":
			continue
		case r.commands[arg]:
			r.checkCommand(args[i:])
		default:
			r.fault("there is no command %s", arg)
		}
		return
	}
}
