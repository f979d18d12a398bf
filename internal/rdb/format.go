// Package rdb reads and writes Redis's snapshot files and DUMP payloads.
//
// It reads what Redis up to 8.8 and Valkey up to 9.1 write, and writes version 11,
// which both load.
package rdb

import (
	"hash/crc64"

	"github.com/cellserver/cellserver/internal/value"
)

// A Key is one key with its value.
type Key struct {
	DB     int
	Name   []byte
	Expiry int64        // milliseconds since 1970, or 0 for none
	Text   []byte       // the value of a string
	Object value.Object // nil for a string
}

const (
	oldestVersion      = 1
	firstSummedVersion = 5
	writtenVersion     = 11
	newestVersion      = 14
	valkeyVersion      = 80

	checksumSize = 8

	// blockSize is how much is read, written and summed at a time. Package
	// crc64 derives its fast tables anew in each call.
	blockSize = 256 << 10
)

// What a record begins with, unless it is the type of a key.
const (
	opKeyMetadata    = 243 // in Redis
	opSlotImport     = 243 // in Valkey
	opSlotInfo       = 244
	opFunctions      = 245
	opDraftFunctions = 246
	opModuleAux      = 247
	opIdleTime       = 248
	opFrequency      = 249
	opAux            = 250
	opSizes          = 251
	opExpiry         = 252
	opExpirySeconds  = 253
	opSelect         = 254
	opEnd            = 255
)

// The types of values. Redis and Valkey agree up to typeStream3.
const (
	typeString            = 0
	typeList              = 1
	typeSet               = 2
	typeSortedSetText     = 3
	typeHash              = 4
	typeSortedSet         = 5
	typeModule            = 7
	typeHashZipmap        = 9
	typeListZiplist       = 10
	typeSetIntset         = 11
	typeSortedSetZiplist  = 12
	typeHashZiplist       = 13
	typeQuicklist         = 14
	typeStream1           = 15
	typeHashListpack      = 16
	typeSortedSetListpack = 17
	typeQuicklist2        = 18
	typeStream2           = 19
	typeSetListpack       = 20
	typeStream3           = 21

	typeExpiringHashDraft     = 22
	typeExpiringListpackDraft = 23
	typeExpiringHash          = 24
	typeExpiringListpack      = 25
	typeStream4               = 26
	typeStream5               = 27
	typeArray                 = 28

	typeValkeyExpiringHash = 22
)

// The first byte of a length, or of a string that is not stored plainly.
const (
	length14    = 0x40
	length32    = 0x80
	length64    = 0x81
	stringInt8  = 0xc0
	stringInt16 = 0xc1
	stringInt32 = 0xc2
	stringLZF   = 0xc3
)

// The tag before each field of a module's value.
const (
	tagEnd = iota
	tagSigned
	tagUnsigned
	tagFloat
	tagDouble
	tagString
)

var jonesTable = crc64.MakeTable(0x95ac9329ac4bc9b5)

// updateChecksum undoes the inversions of package crc64, which Redis's CRC lacks.
func updateChecksum(sum uint64, data []byte) uint64 {
	return ^crc64.Update(^sum, jonesTable, data)
}

// checksumAgrees lets a zero pass, as Redis does: it means that none was computed.
func checksumAgrees(stored, computed uint64) bool { return stored == computed || stored == 0 }
