package operating

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
)

func TestKeysOfRequests(t *testing.T) {
	p := newPair(t)
	for request := range strings.SplitSeq(`nothing;PING;GET;GET a b;GET a;CONFIG GET a;OBJECT ENCODING a;OBJECT nothing;SPUBLISH a b
		SET a 1;SET a 1 GET;MSET a 1 b 2;MSET a 1 b;RENAME a b;LMOVE a b LEFT LEFT;BLPOP a b 0;MEMORY USAGE a
		ZUNION 2 a b;ZUNION 3 a b;ZUNION 0 a;ZUNIONSTORE d 2 a b WEIGHTS 1 2;ZUNIONSTORE d x a;BLMPOP 0 1 a LEFT
		SORT a;SORT a BY store LIMIT 0 1 STORE b STORE c;SORT a STORE;SORT_RO a GET b;BITFIELD a GET u8 0;BITFIELD a SET u8 0 1;BITOP AND d a b
		GEORADIUS a 0 0 1 m;GEORADIUS a 0 0 1 m STORE b;GEORADIUS a 0 0 1 m STOREDIST b STORE c;GEORADIUS a 0 0 1 m STORE;PFMERGE a b;PFCOUNT a b
		EVAL s 0;EVAL s 1 a b;EVAL s 2 a;EVAL s x;FCALL_RO f 1 a;XREAD COUNT 1 STREAMS a b 0 0;XREAD COUNT 1 a;XREAD STREAMS a b 0
		XREADGROUP GROUP streams c STREAMS a 0;XGROUP CREATE a g 0;XINFO STREAM a`, ";") {
		for line := range strings.Lines(request) {
			p.agree("COMMAND GETKEYS " + line + "\nCOMMAND GETKEYSANDFLAGS " + line)
		}
	}
}

func TestRedisCliDrawsHintsFromTheDocs(t *testing.T) {
	hints := filepath.Join(t.TempDir(), "hints")
	require.NoError(t, os.WriteFile(hints, []byte(`"GET " "key"
"MSET " "key value [key value ...]"
"EXPIRE k 1 " "[NX|XX|GT|LT]"
"SCAN 0 COUNT 5 " "[MATCH pattern] [TYPE type]"
"CLIENT TRACKING ON BCAST OPTIN OPTOUT NOLOOP REDIRECT 1 " "[PREFIX prefix [PREFIX prefix ...]]"
"SLOWLOG GET " "[count]"
`), 0o600))
	out, err := exec.Command(peer.Redis74.Need(t, "bin/redis-cli"), "-u", "redis://"+start(t).Addr.String(), "--test_hint_file", hints).CombinedOutput()
	require.NoError(t, err, "%s", out)
	require.Contains(t, string(out), "6/6 passed")
}
