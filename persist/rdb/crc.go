package rdb

import (
	"encoding/binary"
	"hash/crc64"
)

// jones is Redis's polynomial, with its bits in reverse order.
const jones = 0x95AC9329AC4BC9B5

// crcTables[k][b] is what the byte b adds to the sum when k more bytes follow it. With
// them, sixteen bytes are summed in one step. hash/crc64 does the like, but for any
// polynomial other than its own two it allocates the tables anew at every call.
var crcTables = func() (tables [16]crc64.Table) {
	tables[0] = *crc64.MakeTable(jones)
	for k := 1; k < len(tables); k++ {
		for b, sum := range &tables[k-1] {
			tables[k][b] = tables[0][byte(sum)] ^ sum>>8
		}
	}
	return tables
}()

// Checksum adds bytes to a CRC-64, which starts at 0.
func Checksum(sum uint64, b []byte) uint64 { return sumByTables(sumByFolding(sum, b)) }

func sumByTables(sum uint64, b []byte) uint64 {
	for ; len(b) >= 16; b = b[16:] {
		sum = sumWord((*[8]crc64.Table)(crcTables[:8]), binary.LittleEndian.Uint64(b[8:])) ^
			sumWord((*[8]crc64.Table)(crcTables[8:]), binary.LittleEndian.Uint64(b)^sum)
	}
	for _, c := range b {
		sum = crcTables[0][byte(sum)^c] ^ sum>>8
	}
	return sum
}

func sumWord(t *[8]crc64.Table, w uint64) uint64 {
	return t[7][byte(w)] ^ t[6][byte(w>>8)] ^ t[5][byte(w>>16)] ^ t[4][byte(w>>24)] ^
		t[3][byte(w>>32)] ^ t[2][byte(w>>40)] ^ t[1][byte(w>>48)] ^ t[0][w>>56]
}
