package layout

import (
	"cmp"

	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/slot"
)

// A Node is what a server says of itself, but for Drained.
type Node struct {
	ID string `json:"id"`
	// Run names its latest process.
	Run string `json:"run"`
	Place
	Contents
	// Trouble is a failure that has lasted, for the operator to read.
	Trouble string `json:"trouble,omitempty"`
	// Drained keeps a node out of every shard.
	Drained bool `json:"drained,omitempty"`
}

// A Place is where a node is to be found.
type Place struct {
	IP       string `json:"ip"`
	Hostname string `json:"hostname,omitempty"`
	Port     int64  `json:"port,omitempty"`
	TLSPort  int64  `json:"tlsPort,omitempty"`
	// Domain is the same for nodes that may fail together.
	Domain string `json:"domain,omitempty"`
}

// Contents are what a spare holds now, or what a node in a shard loaded when it started.
type Contents struct {
	HasKeys bool `json:"hasKeys,omitempty"`
	// Occupied includes every slot with a key, until the cluster has shards.
	Occupied slot.Set `json:"occupied,omitzero"`
	// Following is true of a spare that REPLICAOF has made a replica.
	Following bool `json:"following,omitempty"`
}

// Process returns the node's latest.
func (n *Node) Process() Process { return Process{n.ID, n.Run} }

// Announced gives the settings' place for a node that is otherwise found at ip.
func Announced(s *config.Settings, ip string) Place {
	p := Place{IP: cmp.Or(s.ClusterIP, ip), Hostname: s.ClusterHostname, Domain: s.FailureDomain}
	p.Port, p.TLSPort = cmp.Or(s.ClusterPort, s.Port), cmp.Or(s.ClusterTLSPort, s.TLSPort)
	return p
}

// Address is for a connection with or without TLS. A node with only one port has that.
func (p Place) Address(secure bool) config.Address {
	if secure {
		return config.Address{Host: p.IP, Port: cmp.Or(p.TLSPort, p.Port)}
	}
	return config.Address{Host: p.IP, Port: cmp.Or(p.Port, p.TLSPort)}
}

// Name is how people know the node.
func (p Place) Name() string { return p.Address(false).Dialable() }

// Host is the same for nodes that should not be in one shard.
func (p Place) Host() string { return cmp.Or(p.Domain, p.IP) }
