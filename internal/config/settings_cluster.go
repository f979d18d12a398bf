package config

import (
	"errors"
	"math"
	"net/url"
	"strings"
	"time"
)

// Cluster is the settings of a node of a cluster.
type Cluster struct {
	// ClusterEnabled is set by either of the next two.
	ClusterEnabled bool
	ClusterSingle  bool
	Etcd
	LeaseSeconds int64

	ClusterIP, ClusterHostname  string
	ClusterPort, ClusterTLSPort int64
	EndpointType                string
	FailureDomain               string
	NoFailover                  bool

	// NodeID is no setting: the program reads it from the data folder.
	NodeID string
}

// Etcd says where a cluster is recorded.
type Etcd struct {
	EtcdURLs                              []string
	ClusterName                           string
	EtcdUser, EtcdPassword                string
	EtcdCAFile, EtcdCertFile, EtcdKeyFile string
}

func clusterSettings() []Setting {
	const longestLease = 3600
	name := anyText().where(matches(`^[A-Za-z0-9._-]{1,64}$`), "must be 1 to 64 letters, digits, dots, hyphens or underscores")
	domain := anyText().where(func(value string) bool { return value == "" || IsHost(value) }, "must be one word, like a host's name")
	return []Setting{
		{Name: "cluster-single", Default: "no", Help: "Speaks Redis Cluster's protocol as a cluster of one, which has every slot.",
			field: func(s *Settings) field { return boolean{&s.ClusterSingle} }},
		{Name: "cluster-etcd", Help: "The URLs of the etcd that records the cluster to join, with commas between them.",
			field: func(s *Settings) field { return etcdURLs{&s.EtcdURLs} }},
		{Name: "cluster-enabled", Default: "no", Help: "Shows whether one of the two above is set. It cannot be yes without one.",
			field: func(s *Settings) field { return boolean{&s.ClusterEnabled} }},
		{Name: "cluster-name", Default: "default", Help: "Tells the cluster from others in the same etcd.",
			field: func(s *Settings) field { return formed{text{&s.ClusterName}, s, name} }},
		{Name: "cluster-etcd-user", Help: "The user as whom a node logs in to etcd.",
			field: func(s *Settings) field { return text{&s.EtcdUser} }},
		{Name: "cluster-etcd-password", Unlisted: []string{"cluster-etcd-password"}, Help: "That user's password.",
			field: func(s *Settings) field { return text{&s.EtcdPassword} }},
		{Name: "cluster-etcd-ca-cert-file", Help: "The authorities that etcd's certificate is checked against, in place of the system's.",
			field: func(s *Settings) field { return text{&s.EtcdCAFile} }},
		{Name: "cluster-etcd-cert-file", Help: "The certificate that a node shows to etcd.",
			field: func(s *Settings) field { return text{&s.EtcdCertFile} }},
		{Name: "cluster-etcd-key-file", Help: "That certificate's key.",
			field: func(s *Settings) field { return text{&s.EtcdKeyFile} }},
		{Name: "cluster-lease", Default: "2", Help: "The seconds for which a primary may be silent before a replica takes its place.",
			field: func(s *Settings) field { return integer{&s.LeaseSeconds, 1, longestLease} }},
		{Name: "cluster-announce-ip", Live: true,
			Help:  "The address at which clients and other nodes reach this one. Empty is the bind address or, for *, the one that leads to etcd.",
			field: func(s *Settings) field { return formed{text{&s.ClusterIP}, s, hostNameOrAddress()} }},
		{Name: "cluster-announce-port", Default: "0", Live: true, Help: "The port at which they reach it. 0 is port.",
			field: func(s *Settings) field { return integer{&s.ClusterPort, 0, math.MaxUint16} }},
		{Name: "cluster-announce-tls-port", Default: "0", Live: true, Help: "The port at which they reach it with TLS. 0 is tls-port.",
			field: func(s *Settings) field { return integer{&s.ClusterTLSPort, 0, math.MaxUint16} }},
		{Name: "cluster-announce-hostname", Live: true, Help: "A name for this node, which clients are told beside its address.",
			field: func(s *Settings) field { return formed{text{&s.ClusterHostname}, s, hostName()} }},
		{Name: "cluster-preferred-endpoint-type", Default: "ip", Live: true,
			Help: "What clients are told to connect to: ip, hostname, or unknown-endpoint for the host that they already use.",
			field: func(s *Settings) field {
				return choice{&s.EndpointType, []string{"ip", "hostname", "unknown-endpoint"}}
			}},
		{Name: "cluster-failure-domain", Live: true,
			Help:  "A name shared by the nodes that may fail together, which a resize keeps in different shards. Empty is the announced address.",
			field: func(s *Settings) field { return formed{text{&s.FailureDomain}, s, domain} }},
		{Name: "cluster-replica-no-failover", Alias: "cluster-slave-no-failover", Default: "no", Live: true,
			Help:  "Keeps a replica from taking a silent primary's place, unless it is told CLUSTER FAILOVER.",
			field: func(s *Settings) field { return boolean{&s.NoFailover} }},
	}
}

// A formed text takes only what its form does.
type formed struct {
	text
	settings *Settings
	form     form
}

func (f formed) Set(value string) error {
	value, err := f.form.read(f.settings, value)
	if err != nil {
		return err
	}
	return f.text.Set(value)
}

type etcdURLs struct{ value *[]string }

func (f etcdURLs) String() string { return strings.Join(*f.value, ",") }

func (f etcdURLs) Set(value string) error {
	*f.value = strings.Fields(strings.ReplaceAll(strings.ToLower(value), ",", " "))
	for i, word := range *f.value {
		parsed, err := url.Parse(word)
		if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" || parsed.Port() == "" {
			return errors.New("needs URLs with a port, such as http://10.0.0.1:2379,http://10.0.0.2:2379")
		}
		(*f.value)[i] = parsed.Scheme + "://" + parsed.Host
		if strings.TrimSuffix(word, "/") != (*f.value)[i] {
			return errors.New("a URL has only a host and a port; the user and the password have settings of their own")
		}
		if !strings.HasPrefix((*f.value)[0], parsed.Scheme+":") {
			return errors.New("the URLs must all be http, or all https")
		}
	}
	return nil
}

// Lease is cluster-lease.
func (c *Cluster) Lease() time.Duration { return time.Duration(c.LeaseSeconds) * time.Second }

// UsesEtcd is true of a node of a cluster that may have others.
func (e *Etcd) UsesEtcd() bool { return len(e.EtcdURLs) > 0 }

// EtcdIsSecure reports whether the URLs are https.
func (e *Etcd) EtcdIsSecure() bool { return e.UsesEtcd() && strings.HasPrefix(e.EtcdURLs[0], "https:") }

func (e *Etcd) check() error {
	switch {
	case (e.EtcdUser == "") != (e.EtcdPassword == ""):
		return errors.New("etcd's user and password go together")
	case (e.EtcdCertFile == "") != (e.EtcdKeyFile == ""):
		return errors.New("the certificate for etcd and its key go together")
	case e.UsesEtcd() && !e.EtcdIsSecure() && e.EtcdCAFile+e.EtcdCertFile != "":
		return errors.New("certificates for etcd need URLs that start with https://")
	}
	return nil
}

// finishCluster draws what follows from all the settings together.
func (s *Settings) finishCluster() error {
	switch {
	case s.ClusterSingle && s.UsesEtcd():
		return errors.New("give cluster-single or cluster-etcd, not both")
	case s.ClusterEnabled && !s.ClusterSingle && !s.UsesEtcd():
		return errors.New("cluster-enabled yes needs cluster-etcd, or cluster-single yes: cellserver does not join Redis's own clusters")
	case s.UsesEtcd() && s.ReplicaOf.IsSet():
		return errors.New("replicaof cannot be set with cluster-etcd, since the cluster gives each node its role")
	}
	s.ClusterEnabled = s.ClusterSingle || s.UsesEtcd()
	if !s.ClusterEnabled {
		return nil
	}
	if s.Port == 0 && s.TLSPort == 0 {
		return errors.New("a node of a cluster needs a port or a tls-port")
	}
	if s.UsesEtcd() && s.Port == 0 && !s.TLSReplication {
		return errors.New("with only a tls-port, the nodes of a cluster need tls-replication yes to reach each other")
	}
	s.Databases = 1
	return s.check()
}

// MoreDatabases is the advice for data that is in a database past the last.
func (s *Settings) MoreDatabases() string {
	if s.ClusterEnabled {
		return "a cluster has only database 0; if the others are empty by now, run BGREWRITEAOF outside the cluster first"
	}
	return "raise --databases"
}

// PeerLogin is PrimaryLogin for another node of the cluster, which is likely to have this one's password.
func (s *Settings) PeerLogin() []string {
	if s.PrimaryUser == "" && s.PrimaryPassword == "" && s.RequirePass != "" {
		return []string{"AUTH", s.RequirePass}
	}
	return s.PrimaryLogin()
}
