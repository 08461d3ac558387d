// Package rdb reads and writes Redis's snapshot format, which is that of dump.rdb, of
// an AOF's preamble, and of DUMP and RESTORE. Its counterpart is rdb.c.
//
// # Format
//
// A file is a header and then *records*. The first byte of each is an *opcode*, or the
// *type* of a key's value. This file holds one key, made by SET cat tom PXAT 2000000000000:
//
//	52 45 44 49 53 30 30 31 31   "REDIS0011": version 11
//	FA 05 63 74 69 6D 65 01 31   a fact about the file: "ctime" is "1"
//	FE 00                        the keys of database 0 follow
//	FB 01 01                     there is 1, and 1 with a deadline
//	FC 00 20 4A A9 D1 01 00 00   the next key's deadline, little-endian
//	00 03 63 61 74 03 74 6F 6D   type 0, a string: the key "cat", the value "tom"
//	FF                           the end, and then the CRC-64 of all this, in 8 bytes
//
// A *length* takes as few bytes as it can, and is big-endian. A *string* is a length
// and its bytes, unless the first byte announces a shorter form:
//
//	00llllll             a length up to 63
//	01llllll llllllll    up to 16,383
//	80, 81               a length in the next 4 bytes, or 8
//	C0, C1, C2           a string that spells an integer of 1, 2 or 4 bytes
//	C3                   a string in LZF: its length so, its true length, the bytes
//
// A value is saved in the shape of its encoding. A ziplist or an intset is one string
// of its own bytes. A dict is a length and then its entries.
//
// # Versions
//
// Each Redis reads the versions before its own. We write 11, the newest that Redis 7.4,
// Redis 8.8 and Valkey 9.1 all read. Data with deadlines on the fields of hashes needs
// 12, which Valkey does not read. We read 1 to 14, and Valkey's 80. Encodings that
// we do not use ourselves are turned into ziplists on the way in: see foreign.go.
//
// # Trust
//
// The checksum comes last, and anybody can compute one for RESTORE. So the reader
// believes nothing: a length must fit in the bytes that are left, and a ziplist is
// checked before it is used.
package rdb

const (
	redisMagic  = "REDIS"  // and four digits of version
	valkeyMagic = "VALKEY" // and three
	headerSize  = 9

	writtenVersion  = 11
	timedVersion    = 12 // is written for hashes whose fields have deadlines
	newestVersion   = 14
	valkeyVersion   = 80
	firstWithCRC    = 5
	checksumSize    = 8
	payloadTailSize = 2 + checksumSize // a DUMP ends in the version and the checksum
)

// The types of value.
const (
	typeString                 = 0
	typeList                   = 1 // elements
	typeSet                    = 2 // members
	typeZSet                   = 3 // members, and scores as text
	typeHash                   = 4 // fields and values
	typeZSet2                  = 5 // members, and scores as doubles
	typeModulePreGA            = 6
	typeModule                 = 7
	typeHashZipmap             = 9
	typeListZiplist            = 10
	typeSetIntset              = 11
	typeZSetZiplist            = 12
	typeHashZiplist            = 13
	typeQuicklist              = 14 // ziplists
	typeStream                 = 15
	typeHashListpack           = 16
	typeZSetListpack           = 17
	typeQuicklist2             = 18 // listpacks, and large elements by themselves
	typeStream2                = 19 // with what lag is counted from
	typeSetListpack            = 20
	typeStream3                = 21 // with when each consumer was last active
	typeHashTimedPreGA         = 22 // see timed.go for these four
	typeHashListpackTimedPreGA = 23
	typeHashTimed              = 24
	typeHashListpackTimed      = 25
	typeStream4                = 26 // from Redis 8
	typeStream5                = 27
	typeArray                  = 28 // which we cannot hold
)

// The opcodes.
const (
	opKeyMeta       = 243 // in Valkey, a slot that is being imported
	opSlotInfo      = 244
	opFunction      = 245
	opFunctionPreGA = 246
	opModuleAux     = 247
	opIdle          = 248
	opFreq          = 249
	opAux           = 250
	opResizeDB      = 251
	opDeadline      = 252 // in milliseconds
	opDeadlineOld   = 253 // in seconds
	opSelectDB      = 254
	opEOF           = 255
)

// The first byte of a length or a string.
const (
	length14 = 0b01_000000
	length32 = 0x80
	length64 = 0x81

	stringInt8  = 0xC0
	stringInt16 = 0xC1
	stringInt32 = 0xC2
	stringLZF   = 0xC3
)

// A Fact is what an opAux record holds. A reader passes over those that it does not know.
type Fact struct{ Name, Value string }
