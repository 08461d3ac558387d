package aof_test

import (
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/internal/simdisk"
	"github.com/redglass/redglass/persist/aof"
	"github.com/redglass/redglass/persist/disk"
)

func TestAppendLosesAndRepeatsNothingAfterFailedWrites(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := simdisk.New(time.Now)
		d.WriteFile("aof", []byte(incr))
		file, err := d.Open("aof", os.O_RDWR, disk.Private)
		require.NoError(t, err)
		log, given, written := aof.NewLog(file, int64(len(incr))), incr, incr

		var buffer []byte // is used again, as the server's is
		for _, text := range rapid.SliceOfN(rapid.String(), 1, 20).Draw(t, "values") {
			if buffer = buffer[:0]; text != "" {
				buffer = append(buffer, encode("SET", "k", text)...)
			}
			given += string(buffer)
			due := len(given) - len(written)
			writeFails, cutFails := due > 0 && rapid.Bool().Draw(t, "write fails"), rapid.Bool().Draw(t, "truncation fails")
			partial := simdisk.Partial{Bytes: rapid.IntRange(0, max(due-1, 0)).Draw(t, "bytes"), Err: syscall.ENOSPC}
			d.SetHook(func(op simdisk.Op) error {
				switch {
				case op.Kind == simdisk.Write && writeFails:
					return partial
				case op.Kind == simdisk.Truncate && cutFails:
					return syscall.EIO
				}
				return nil
			})

			if err := log.Append(buffer); writeFails {
				require.ErrorIs(t, err, syscall.ENOSPC)
			} else {
				require.NoError(t, err)
				written = given
			}
			onDisk, err := d.ReadFile("aof")
			require.NoError(t, err)
			if writeFails && cutFails {
				require.Equal(t, given[:max(len(onDisk), len(written))], string(onDisk), "at worst a torn tail")
			} else {
				require.Equal(t, written, string(onDisk))
			}
			require.Equal(t, []int{len(written), len(given) - len(written)}, []int{int(log.Size()), log.Pending()})
		}
	})
}
