package commands

import "testing"

func TestARequestWithoutAReplyStillChangesTheConnection(t *testing.T) {
	c := newLoneClient(t)
	for _, line := range []string{"SELECT 1", "HELLO 3"} {
		c.expect("CLIENT REPLY SKIP\n"+line, "")
	}
	c.expect("GET k\nSET k 1\nMOVE k 0", "_ +OK :1")
}

func TestReadsWithoutATouchLeaveAKeyIdle(t *testing.T) {
	c := newLoneClient(t, "--test-clock", "yes")
	c.do("SET k 1\nCL.CLOCK ADVANCE 9000\nCLIENT NO-TOUCH ON")
	c.expect("GET k\nOBJECT IDLETIME k", "$1 1 :9")
	newTestClient(t, c.engine).expect("GET k\nOBJECT IDLETIME k\nCL.CLOCK ADVANCE 9000", "$1 1 :0 +OK")
	c.expect("TOUCH k\nOBJECT IDLETIME k", ":1 :0")
}
