package aof_test

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/persist/aof"
	"github.com/redglass/redglass/persist/disk"
)

func encode(args ...string) string {
	b := fmt.Appendf(nil, "*%d\r\n", len(args))
	for _, arg := range args {
		b = fmt.Appendf(b, "$%d\r\n%s\r\n", len(arg), arg)
	}
	return string(b)
}

var multi, exec, incr = encode("MULTI"), encode("exec"), encode("INCR", "k")

func xs(n int) string { return strings.Repeat("x", n) }

// A found is a command, encoded again, and its Offset.
type found struct {
	command string
	offset  int
}

// scan reads a file to its end, or to its fault.
func scan(t *testing.T, file string) (all []found, _ *disk.Fault) {
	s, err := aof.NewScanner(strings.NewReader(file), 0, int64(len(file)))
	for err == nil {
		var batch []aof.Command
		batch, err = s.Next()
		for _, c := range batch {
			var args []string
			for _, arg := range c.Args {
				args = append(args, string(arg))
			}
			all = append(all, found{encode(args...), int(c.Offset)})
		}
	}
	fault, isFault := errors.AsType[*disk.Fault](err)
	if !isFault {
		require.Equal(t, io.EOF, err)
	}
	return all, fault
}

func assertFault(t *testing.T, fault *disk.Fault, kind disk.FaultKind, offset int, about string) {
	t.Helper()
	if assert.NotNil(t, fault, "%.300q", about) {
		assert.Equal(t, disk.Fault{Kind: kind, Offset: int64(offset), Problem: fault.Problem}, *fault, "%.300q", about)
	}
}

// A sample is a file that is built record by record.
type sample struct {
	file     string
	starts   []int // of the records, and then the end
	commands []found
}

func newSample(records ...[]string) (s sample) {
	for _, record := range records {
		s.starts = append(s.starts, len(s.file))
		for _, part := range record {
			if part[0] != '#' && part != multi && part != exec {
				s.commands = append(s.commands, found{part, len(s.file)})
			}
		}
		s.file += strings.Join(record, "")
	}
	s.starts = append(s.starts, len(s.file))
	return s
}

// before returns the start of the record that holds a byte, and the commands before that.
func (s sample) before(at int) (start int, commands []found) {
	i, _ := slices.BinarySearch(s.starts, at+1)
	for _, c := range s.commands {
		if c.offset < s.starts[i-1] {
			commands = append(commands, c)
		}
	}
	return s.starts[i-1], commands
}

func awkwardSample() sample {
	return newSample(
		[]string{encode("SELECT", "0")},
		[]string{"#TS:1700000000\r\n"},
		[]string{encode("SET", "zeros", "a\x00\x00\x00")},
		[]string{multi, incr, "#a remark\n", encode("SET", "", ""), exec},
		[]string{multi, exec},
		[]string{encode("SET", "holds a command", incr)},
		[]string{encode("RPUSH", "holds parts", strings.TrimSpace(incr), multi, "\r\n*2\r\n$1\r\na\r\n#\r\n")},
		[]string{encode("SET", "multi", "exec")},
	)
}

func TestTheCommandIsAsDrawnAndFollowsAPreamble(t *testing.T) {
	const preamble = "REDIS0011\xFF\x00\x00\x00\x00\x00\x00\x00\x00" // its zeros are no torn tail
	for file, want := range map[string][]aof.Command{
		preamble: nil,
		preamble + "*2\r\n$4\r\nINCR\r\n$1\r\nk\r\n": {{Args: [][]byte{[]byte("INCR"), []byte("k")}, Offset: 18}},
	} {
		s, err := aof.NewScanner(strings.NewReader(file), int64(len(preamble)), int64(len(file)))
		require.NoError(t, err)
		batch, _ := s.Next()
		assert.Equal(t, want, batch)
		_, err = s.Next()
		assert.Equal(t, io.EOF, err)
	}
}

func TestAFileThatIsCutAnywhereIsTorn(t *testing.T) {
	s := awkwardSample()
	for cut := range len(s.file) + 1 {
		for _, zeros := range []int{0, 1, 5000} {
			start, want := s.before(cut)
			got, fault := scan(t, s.file[:cut]+strings.Repeat("\x00", zeros))
			require.Equal(t, want, got, "cut at %d", cut)
			if cut == start && zeros == 0 {
				assert.Nil(t, fault)
			} else {
				assertFault(t, fault, disk.Torn, start, s.file[:cut])
			}
		}
	}
}

func TestAValueThatIsTornJustAfterCommandsOfItsOwnCountsAsDamage(t *testing.T) {
	file := incr + encode("SET", "k", incr+incr+incr)
	_, fault := scan(t, file[:len(file)-len(incr)-2])
	assertFault(t, fault, disk.Damaged, len(incr), file)
}

func TestAnyChangeToTheFramingIsDamage(t *testing.T) {
	// The arguments are in letters, so all else is framing.
	s := newSample([]string{incr}, []string{multi, encode("SET", "k", xs(12)), encode("SET", "k", ""), exec}, []string{encode("SET", "k", xs(100))})
	for at := range len(s.file) {
		for _, to := range []byte("\x00\r\n*$-+ 0139x") {
			if s.file[at] >= 'A' || s.file[at] == to {
				continue
			}
			file := s.file[:at] + string(to) + s.file[at+1:] + incr
			got, fault := scan(t, file)
			require.NotNil(t, fault, "%q", file)
			require.Equal(t, disk.Damaged, fault.Kind, "%q", file)
			// Another number may happen to lead to the end of a line. Then the damage shows later.
			if start, want := s.before(at); to < '0' || to > '9' {
				require.Equal(t, want, got, "%q", file)
				require.EqualValues(t, start, fault.Offset, "%q", file)
			}
		}
	}
}

func TestDamage(t *testing.T) {
	const huge = "*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$999999999\r\nv\r\n"
	for name, rest := range map[string]string{
		"an empty command":                  "*0\r\n",
		"an inline command":                 "INCR k\r\n",
		"a blank line":                      "\r\n" + incr,
		"a null":                            "*1\r\n$-1\r\n",
		"a length beyond any string":        "*1\r\n$9999999999\r\n",
		"a length that overflows":           "*1\r\n$18446744073709551617\r\na\r\n",
		"a length of endless zeros":         "*1\r\n$00000000001\r\na\r\n",
		"zeros that data follows":           "\x00\x00\x00" + incr,
		"EXEC alone":                        exec,
		"MULTI twice":                       multi + incr + multi + incr + exec,
		"a huge length":                     huge + incr,
		"a huge length in a transaction":    multi + incr + huge + exec,
		"a huge length, and zeros":          huge + incr + "\x00\x00",
		"a huge length, and a large value":  huge + encode("SET", "k", xs(5<<20)),
		"a huge length, and a list in text": huge + encode("SET", "k", strings.Repeat("\r\n* item", 1000)),
	} {
		got, fault := scan(t, incr+rest)
		assert.Equal(t, []found{{incr, 0}}, got, name)
		assertFault(t, fault, disk.Damaged, len(incr), name)
	}
}

func TestRecordsLargerThanTheBuffer(t *testing.T) {
	records := [][]string{
		{encode("SET", "k", xs(300_000))}, {incr}, {"#" + xs(300_000) + "\r\n"},
		{encode(slices.Repeat([]string{"k"}, 50_000)...)},
		slices.Concat([]string{multi}, slices.Repeat([]string{incr}, 20_000), []string{exec}),
	}
	for i := range 100 {
		records = append(records, []string{encode("SET", "k", xs(3000+i))})
	}
	s := newSample(records...)
	got, fault := scan(t, s.file)
	assert.Nil(t, fault)
	assert.True(t, slices.Equal(s.commands, got))
	for i := range 5 {
		_, fault = scan(t, s.file[:s.starts[i+1]-3])
		assertFault(t, fault, disk.Torn, s.starts[i], "")
	}
}

// A watchedFile counts reads, and fails those after a number.
type watchedFile struct {
	io.ReaderAt
	reads, failAfter int
}

func (f *watchedFile) ReadAt(b []byte, offset int64) (int, error) {
	if f.reads++; f.reads > f.failAfter {
		return 0, io.EOF // as when the file has shrunk
	}
	return f.ReaderAt.ReadAt(b, offset)
}

// drain reads all that it can, and keeps nothing.
func drain(src io.ReaderAt, size int) error {
	s, err := aof.NewScanner(src, 0, int64(size))
	for err == nil {
		_, err = s.Next()
	}
	return err
}

// The record is parsed from its start after each read, so those must double.
func TestAHugeTransactionTakesLinearTime(t *testing.T) {
	file := multi + strings.Repeat(incr, 4<<20/len(incr)) + exec
	assert.Equal(t, io.EOF, drain(&watchedFile{ReaderAt: strings.NewReader(file), failAfter: 8}, len(file)))
}

// Each argument holds a line from which all the rest parse, so to try them all would take
// five billion steps, and find the file torn.
func TestTheSearchForAWholeCommandTakesLinearTime(t *testing.T) {
	file := "*1\r\n$999999999\r\n" + strings.Repeat("$7\r\n*999999\r\n", 100_000)
	_, fault := scan(t, file)
	assertFault(t, fault, disk.Damaged, 0, file)
}

func TestAFailedReadIsNotTheEndOfTheFile(t *testing.T) {
	file := incr + "*1\r\n$999999999\r\n" + xs(200_000)
	for reads := range 3 {
		err := drain(&watchedFile{ReaderAt: strings.NewReader(file), failAfter: reads}, len(file))
		assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
		assert.NotErrorIs(t, err, io.EOF)
	}
}

// assertAllocation holds f to so many bytes of the Go heap for each of its input.
func assertAllocation(t *testing.T, input string, bytesPerByte int, f func()) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	assert.Less(t, int(after.TotalAlloc-before.TotalAlloc), bytesPerByte*len(input)+64<<10)
}

func checkScan(t *testing.T, file string) {
	assertAllocation(t, file, 64, func() { _ = drain(strings.NewReader(file), len(file)) })
	got, fault := scan(t, file)
	if fault != nil { // then it can be mended by cutting it there
		again, fault := scan(t, file[:fault.Offset])
		require.Nil(t, fault)
		require.Equal(t, got, again)
	}
	var records [][]string
	for _, c := range got {
		records = append(records, []string{c.command})
	}
	plain := newSample(records...)
	again, fault := scan(t, plain.file)
	require.Nil(t, fault)
	require.Equal(t, plain.commands, again)

	if _, fault = scan(t, file); fault == nil && file != "" {
		_, fault = scan(t, file[:len(file)-1])
		require.NotNil(t, fault, "the last byte was not needed")
	}
}

func TestMutatedFiles(t *testing.T) {
	file := awkwardSample().file
	for i := range len(file) {
		for _, flip := range []byte{0x01, 0x09, 0x80} {
			checkScan(t, file[:i]+string([]byte{file[i] ^ flip})+file[i+1:])
		}
	}
}

// FuzzFiles takes the bytes for an AOF and for a manifest.
func FuzzFiles(f *testing.F) {
	for _, file := range []string{awkwardSample().file, multi + incr + exec + "\x00", "*2147483647\r\n$2000000000\r\nv\r\n" + incr, "#\n"} {
		f.Add(file)
	}
	for text := range soundManifests {
		f.Add(text)
	}
	for text := range badManifests {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, file string) {
		checkScan(t, file)
		checkManifest(t, file)
	})
}
