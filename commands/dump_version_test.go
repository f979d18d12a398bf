package commands

import "testing"

func TestRestoreTriesANewerVersionOnlyWhenTold(t *testing.T) {
	const restore = `RESTORE k 0 "\x01\x01\x01a\x63\x00\x00\x00\x00\x00\x00\x00\x00\x00"`
	c := newLoneClient(t)
	c.expect(restore, "-ERR DUMP payload version or checksum are wrong")
	c.expect("CONFIG SET rdb-version-check relaxed\n"+restore+"\nLPOP k", "+OK +OK $1 a")
}
