package persistence

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/persist"
)

// check is redglass --check, which must pass and say something.
func (f *folder) check(name, option, says string) {
	f.t.Helper()
	var out strings.Builder
	require.NoError(f.t, persist.Check(f.path(name), option == "--fix", &out))
	assert.Contains(f.t, out.String(), says)
}

// checkFails is redglass --check, which must fail and change nothing.
func (f *folder) checkFails(name, option, says string) {
	f.t.Helper()
	before := f.files()
	assert.ErrorContains(f.t, persist.Check(f.path(name), option == "--fix", io.Discard), says)
	assert.Equal(f.t, before, f.files())
}

func TestTornTailIsCutOffAndKept(t *testing.T) {
	whole := wire("SELECT 0; SET k v")
	for _, tail := range []string{"*", wire("SET k lost")[:22], wire("MULTI; SET k lost"), "\x00\x00\x00\x00"} {
		f := newFolder(t).write(aofFile, whole+tail)
		assert.Contains(t, f.refusal("--aof-load-truncated", "no"), fmt.Sprint("at offset ", len(whole)))
		f.checkFails(aofFile, "", "--fix")

		n := f.start()
		assert.Contains(t, n.log(), fmt.Sprintf("offset=%d bytes=%d kept_in=", len(whole), len(tail)))
		assert.Equal(t, map[string]string{aofFile: whole, aofFile + ".tail-1": tail}, f.files())
		n.play("APPEND k 2").crash()
		f.start("--aof-load-truncated", "no").Check(`"v2"`, "GET", "k")
	}
}

func TestDamageStopsStartUpUntilItIsFixed(t *testing.T) {
	good, more := wire("SELECT 0; SET k v"), wire("SET k later; SET other 1")
	hugeLength := strings.Replace(wire("SET k 12345678"), "$8\r\n1234567", "$99999999\r\n", 1)
	for name, rest := range map[string]string{
		"rubbish":                            "rubbish\r\n" + more,
		"an unknown command":                 wire("SXT k v") + more,
		"a command that fails":               wire("RPUSH k v") + more,
		"a transaction that fails":           wire("MULTI; SET k lost; INCR k; EXEC") + more,
		"a huge length":                      hugeLength + more,
		"a huge length, and a large command": hugeLength + wire("SET large "+strings.Repeat("x", 5<<20)),
	} {
		t.Run(name, func(t *testing.T) {
			f := newFolder(t).write(aofFile, good+rest)
			refusal := f.refusal()
			assert.Contains(t, refusal, fmt.Sprintf("%s is damaged at offset %d", f.path(aofFile), len(good)))
			assert.Contains(t, refusal, "redglass --check "+f.path(aofFile)+" --fix")
			f.checkFails(aofFile, "", refusal)
			f.check(aofFile, "--fix", "is OK: 1 keys")
			assert.True(t, rest == f.read(aofFile+".tail-1"), "the rest is kept")
			f.start().Check(`"v"`, "GET", "k")
		})
	}
}

func TestWhatCannotBeFixedIsLeftAlone(t *testing.T) {
	source := newFolder(t)
	source.start().play("SET k value").rewrite().play("SET later 1").stop()
	for _, file := range []string{rdbFile, aofFile} {
		source.check(file, "", "is OK: 2 keys")
		sound := source.read(file)
		for _, damaged := range []string{strings.Replace(sound, "value", "valve", 1), sound[:60], "X" + sound[1:]} {
			f := newFolder(t).write(file, damaged)
			assert.Regexp(t, file+` is damaged at offset \d+: .* restore it from a backup`, f.refusal())
			f.checkFails(file, "--fix", "is damaged")
		}
	}
	source.checkFails("missing.aof", "", "missing.aof")
	source.checkFails(".", "", "name a file")
}

func TestAOFInUseIsNotFixed(t *testing.T) {
	f := newFolder(t)
	n := f.start().play("SET k v")
	f.check(aofFile, "", "is OK")
	f.write(aofFile, f.read(aofFile)+"*3\r\n") // as if it were in the middle of a write
	f.checkFails(aofFile, "--fix", "another process is using it")
	n.crash()
	f.check(aofFile, "--fix", "is OK")
}

func TestDamageInRedissDirectory(t *testing.T) {
	const base, increment = aofDir + "/appendonly.aof.2.base.rdb", aofDir + "/appendonly.aof.2.incr.aof"
	source := newFolder(t)
	source.startPeer(peer.Redis74, aofOn...).play("SET old v").rewrite().play("RENAME old k").crash()
	sound := source.read(increment)

	for _, name := range []string{aofDir, manifest, increment} { // the last makes sense only after the base
		f := source.copy().write(increment, sound+"rubbish\r\n"+wire("DEL k"))
		assert.Contains(t, f.refusal(), fmt.Sprintf("%s is damaged at offset %d", f.path(increment), len(sound)))
		f.check(name, "--fix", "is OK: 1 keys")
		f.start().Check(`"v"`, "GET", "k")
	}
	source.copy().write(increment, sound+"*2\r\n").start().Check(`"v"`, "GET", "k")

	f := source.copy().write(manifest, strings.ReplaceAll(source.read(manifest), "\n", "\r\n\r\n"))
	f.check(aofDir, "", "is OK: 1 keys")
	f.remove(base)
	assert.Contains(t, f.refusal(), f.path(base))
	assert.Contains(t, f.write(manifest, "file\n").refusal(), f.path(manifest)+" is damaged: line 1")
}
