package tidy

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/redglass/redglass/config"
)

// isForeign picks out the names that the docs borrow from other programs, and that no test can look up.
func isForeign(name string) bool {
	return slices.Contains(strings.Fields(`
		epoll_create sendfile gtid_mode sql_log_bin recursive_triggers SECLEVEL prometheus-redis-exporter redis_exporter
		TLS_AES_128_GCM_SHA256 TLS_AES_256_GCM_SHA384 TLS_CHACHA20_POLY1305_SHA256
		listpackex querybuf violations send_slaveof_noone update_config
		rebalance --bigkeys --cluster-use-empty-masters -race -tags
	`), name)
}

var (
	capitals = regexp.MustCompile(`^[A-Z][A-Z_.-]+$`)
	member   = regexp.MustCompile(`\b([A-Za-z]\w+)\.([A-Za-z]\w*)\b`)
	// A quoted value, or a key with a hash tag, names nothing.
	data = regexp.MustCompile(`^"|^[\w:]*\{[\w:]+\}\S*$`)
	// What is no plain word has a capital inside it, or a joint.
	compound    = regexp.MustCompile(`\w[A-Z]|\w[_-]\w`)
	placeholder = regexp.MustCompile(`-[NX]+$`)
	letters     = regexp.MustCompile(`[A-Za-z]{3}`)
)

func nameRule() rule {
	return rule{"names", (*review).checkNames, []string{
		"`dict/none.go`",
		"`Dict.Grow`",
		"`ErrNoSuchThing`",
		"`TestNothing`",
		"`maxmemroy`",
		"`maxmemory-sample`",
		"`maxmemory-policy allkeys-fifo`",
		"`evicted_things`",
		"`lazyfreed-`",
		"`-speedup 5`",
		"`HGETSOME key`",
		"`CLIENT LISTS`",
		"`ZADD key NEVER 1 a`",
		"`CONFIG SET maxmemory-sample 5`",
		"`CONFIG SET hz fast`",
	}}
}

func (r *review) checkNames() {
	for _, span := range spans(goLink.ReplaceAllString(r.Prose, "")) {
		switch words := strings.Fields(span); {
		case len(words) == 0 || isForeign(span) || data.MatchString(span) || isCommandLine(span) || r.isOfRedis(span):
		case pathLike.MatchString(span):
			if !exists(span) && !exists(r.resolve(span)) {
				r.fault("%s does not exist; if it is no path, drop its backticks", span)
			}
		case r.commands[words[0]]:
			r.checkCommand(words)
		case r.settings[words[0]] && len(words) == 2 && words[0] != "client-output-buffer-limit": // whose value is several words
			r.checkSetting(words[0], words[1])
		default:
			r.checkMembers(span)
			r.checkWords(words)
		}
	}
}

// checkCommand leaves alone the keys and values, which are the writer's to choose.
func (r *review) checkCommand(words []string) {
	if len(words) > 1 && r.containers[words[0]] && capitals.MatchString(words[1]) && !r.commands[words[0]+" "+words[1]] {
		r.fault("%s has no subcommand %s", words[0], words[1])
		return
	}
	for _, w := range words[1:] {
		// The syntax of these two does not list their subcommands.
		isListed := r.options[words[0]][w] || (words[0] == "DEBUG" || words[0] == "SENTINEL") && r.isKnown(w)
		if capitals.MatchString(w) && !isListed {
			r.fault("%s has no option %s", words[0], w)
		}
	}
	if len(words) > 3 && words[0]+words[1] == "CONFIGSET" && !strings.HasSuffix(words[len(words)-1], "...") {
		for pair := range slices.Chunk(words[2:], 2) {
			r.checkSetting(pair[0], pair[len(pair)-1])
		}
	}
}

func (r *review) checkSetting(name, value string) {
	if _, err := config.Load([]string{"--" + name, strings.Trim(value, `"`)}, nil); err != nil {
		r.fault("%s %s: %v", name, value, err)
	}
}

// checkMembers checks each Type.name and package.Name, if we have such a type or package.
func (r *review) checkMembers(text string) {
	for _, m := range member.FindAllStringSubmatch(text, -1) {
		isFile := slices.Contains([]string{".go", ".md", ".conf", ".svg"}, path.Ext(m[0]))
		if r.owners[m[1]] && !isFile && !r.declared[anywhere][m[0]] && !r.words[anywhere][m[2]] {
			r.fault("%s is not declared", m[0])
			return
		}
	}
}

// checkWords checks the first word, and those after it that look like names.
func (r *review) checkWords(words []string) {
	for i, w := range words {
		for _, name := range word.FindAllString(placeholder.ReplaceAllString(w, ""), -1) {
			isName := i == 0 || compound.MatchString(name) && !capitals.MatchString(name)
			if isName && letters.MatchString(name) && !r.isKnown(name) && !r.isExample(name) && !r.owners[strings.Split(w, ".")[0]] {
				r.fault("nothing in the code is called %s; if it is another program's, add it to isForeign", name)
			}
		}
	}
}

func (r *review) isKnown(name string) bool {
	words, bare := r.words[anywhere], strings.TrimLeft(name, "-")
	if r.declared[anywhere][name] || r.borrowed[name] || words[name] || words[strings.ToLower(name)] || words[strings.ToUpper(name[:1])+name[1:]] ||
		isForeign(name) ||
		bare != name && (r.settings[bare] || r.flags[anywhere][bare] || r.testFlags[anywhere][bare]) {
		return true
	}
	if strings.Trim(name, "-_") != name { // the start or the end of several names
		for w := range words {
			if strings.Contains(w, name) {
				return true
			}
		}
	}
	return false
}

// isExample reports whether a word is in one of the page's transcripts or answers, as a key is.
func (r *review) isExample(name string) bool {
	for _, b := range r.Blocks {
		if (b.Language == "redis-cli" || r.isPrintedAnswer(b)) && slices.Contains(word.FindAllString(b.Text, -1), name) {
			return true
		}
	}
	return false
}
