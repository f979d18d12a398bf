package commands

import (
	"strings"
	"testing"
)

func TestConfigSetRefusesWhatWouldNotBeHonoured(t *testing.T) {
	c := newLoneClient(t)
	for setting, only := range map[string]string{
		"slave-read-only no": "yes", "import-mode yes": "no", "maxmemory-clients 5%": "0", "proto-max-bulk-len 1gb": "536870912",
		"acl-pubsub-default allchannels": "resetchannels", "shutdown-on-sigterm nosave": "default", "tls-key-file-pass hunter2": `""`,
	} {
		name, _, _ := strings.Cut(setting, " ")
		c.expect("CONFIG SET hz 20 maxmemory 1 "+setting,
			"-ERR CONFIG SET failed (possibly related to argument '"+name+"') - cellserver would not honour this; remove it, or give "+only)
	}
	c.expect("CONFIG GET hz\nCONFIG GET maxmemory", "*2 $2 hz $2 10 *2 $9 maxmemory $1 0")
}

func TestValkeysNamesSetOurSettings(t *testing.T) {
	c := newLoneClient(t)
	c.expect("CONFIG SET primaryauth p primaryuser u\nCONFIG GET master*", "+OK *4 $10 masteruser $1 u $10 masterauth $1 p")
	c.expect("CONFIG GET primary*\nCONFIG GET primaryauth", "*2 $11 primaryuser $1 u *2 $11 primaryauth $1 p")
	c.do("CONFIG SET commandlog-execution-slower-than 0 commandlog-slow-execution-max-len 2\nPING\nPING\nPING")
	c.expect("SLOWLOG LEN", ":2")
}

func TestConfigKnowsAModulesSettingThatWasGiven(t *testing.T) {
	c := newLoneClient(t, "--search-on-oom", "return")
	c.expect("CONFIG SET search-on-oom fail\nCONFIG GET search-on-oom\nCONFIG GET search-*", "+OK *2 $13 search-on-oom $4 fail *0")
	c.expect("CONFIG SET search-nosuch 1", "-ERR Unknown option or number of arguments for CONFIG SET - 'search-nosuch'")
}
