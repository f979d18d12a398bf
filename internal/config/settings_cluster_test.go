package config

import (
	"slices"
	"strings"
	"testing"
)

func TestClusterSettingsAsPeopleWriteThem(t *testing.T) {
	inFolder(t, "r.conf", "cluster-enabled yes\r\ndatabases 16\r\ncluster-node-timeout 5000\r\nCLUSTER-ETCD HTTP://a:2379/, http://[::1]:2379\r\n")
	s := mustLoad(t, "r.conf")
	if want := []string{"http://a:2379", "http://[::1]:2379"}; !slices.Equal(s.EtcdURLs, want) || s.Databases != 1 {
		t.Errorf("the URLs are %q, with %d databases", s.EtcdURLs, s.Databases)
	}
}

func TestARewriteLeavesOutWhatFollowsFromClusterMode(t *testing.T) {
	inFolder(t, "r.conf", "databases 4\n")
	if err := NewStore(mustLoad(t, "r.conf", "--cluster-single", "yes")).Rewrite(); err != nil {
		t.Fatal(err)
	}
	if s := mustLoad(t, "r.conf", "--cluster-single", "no"); s.ClusterEnabled || s.Databases != 4 {
		t.Errorf("cluster-enabled is %v, with %d databases", s.ClusterEnabled, s.Databases)
	}
}

func TestClusterSettingsThatCannotWork(t *testing.T) {
	const etcd = "--cluster-etcd http://a:1 "
	for flags, want := range map[string]string{
		"--cluster-enabled yes":                    "needs cluster-etcd",
		"--cluster-etcd a:2379":                    "needs URLs with a port",
		"--cluster-etcd http://a":                  "needs URLs with a port",
		"--cluster-etcd http://me:hunter2@a:1":     "settings of their own",
		"--cluster-etcd http://a:1,https://b:1":    "all be http",
		"--cluster-name a/b":                       "1 to 64 letters",
		"--cluster-single yes --port 0":            "needs a port",
		etcd + "--cluster-single yes":              "not both",
		etcd + "--replicaof a 1":                   "replicaof cannot be set",
		etcd + "--port 0 --tls-port 1":             "tls-replication yes",
		etcd + "--cluster-etcd-password hunter2":   "go together",
		etcd + "--cluster-etcd-cert-file c":        "go together",
		etcd + "--cluster-etcd-ca-cert-file c":     "https://",
		etcd + "--cluster-announce-ip 10.0.0.1:80": "Hostnames may only",
	} {
		if _, err := FromFlags(strings.Fields(flags)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %s", flags, err, want)
		}
	}
}

func TestNodesLogInWithTheirOwnPasswordUnlessToldAnother(t *testing.T) {
	for flags, want := range map[string]string{
		"":                                     "",
		"--requirepass own":                    "AUTH own",
		"--requirepass own --masterauth other": "AUTH other",
		"--requirepass own --masteruser u":     "",
		"--requirepass own --masteruser u --masterauth that": "AUTH u that",
	} {
		if got := strings.Join(mustLoad(t, strings.Fields(flags)...).PeerLogin(), " "); got != want {
			t.Errorf("%s: got %q, want %q", flags, got, want)
		}
	}
}
