package config

import (
	"errors"
	"math"
	"net"
	"strconv"
	"strings"
)

// Replication is the settings of a primary and of a replica. Times are in seconds.
type Replication struct {
	ReplicaOf                    Address
	PrimaryUser, PrimaryPassword string
	ServeStale                   bool
	ReplicaPriority              int64
	ReplicaAnnounced             bool
	AnnouncedIP                  string
	AnnouncedPort                int64

	MinReplicas, MaxReplicaLag int64
	BacklogSize, BacklogTTL    int64
	SyncSpoolSize              int64
	DisklessSync               bool
	ReplTimeout, PingPeriod    int64
	ShutdownTimeout            int64
}

func replicationSettings() []Setting {
	return []Setting{
		{Name: "replicaof", Alias: "slaveof", Help: "The host and port of the primary to follow. REPLICAOF changes it.",
			field: func(s *Settings) field { return &s.ReplicaOf }},
		{Name: "masteruser", Alias: "primaryuser", Live: true, Help: "The user as whom a replica logs in to its primary. Empty is the default user.",
			field: func(s *Settings) field { return text{&s.PrimaryUser} }},
		// Tools that publish CONFIG GET * know to leave out the password only by Redis's name.
		{Name: "masterauth", Alias: "primaryauth", Unlisted: []string{"primaryauth"}, Live: true, Help: "That user's password.",
			field: func(s *Settings) field { return text{&s.PrimaryPassword} }},
		{Name: "replica-serve-stale-data", Alias: "slave-serve-stale-data", Default: "yes", Live: true,
			Help:  "Whether a replica answers reads while its link is down. With no, they get MASTERDOWN.",
			field: func(s *Settings) field { return boolean{&s.ServeStale} }},
		{Name: "replica-priority", Alias: "slave-priority", Default: "100", Live: true,
			Help:  "Sentinel promotes the replica with the lowest, and never one with 0.",
			field: func(s *Settings) field { return integer{&s.ReplicaPriority, 0, math.MaxInt32} }},
		{Name: "replica-announced", Default: "yes", Live: true, Help: "Whether Sentinel tells clients of this replica.",
			field: func(s *Settings) field { return boolean{&s.ReplicaAnnounced} }},
		{Name: "replica-announce-ip", Alias: "slave-announce-ip", Live: true,
			Help:  "The address at which others reach this replica, if not the one that it connects from.",
			field: func(s *Settings) field { return text{&s.AnnouncedIP} }},
		{Name: "replica-announce-port", Alias: "slave-announce-port", Default: "0", Live: true,
			Help:  "The port at which others reach this replica. 0 is the one that it listens on.",
			field: func(s *Settings) field { return integer{&s.AnnouncedPort, 0, math.MaxUint16} }},
		{Name: "min-replicas-to-write", Alias: "min-slaves-to-write", Default: "0", Live: true,
			Help:  "A primary refuses writes while fewer replicas are online and recently heard of.",
			field: func(s *Settings) field { return integer{&s.MinReplicas, 0, math.MaxInt32} }},
		{Name: "min-replicas-max-lag", Alias: "min-slaves-max-lag", Default: "10", Live: true,
			Help:  "How many seconds ago counts as recently. 0 turns the rule off.",
			field: func(s *Settings) field { return integer{&s.MaxReplicaLag, 0, math.MaxInt32} }},
		{Name: "repl-backlog-size", Default: "1mb", Live: true,
			Help:  "How much of the stream is kept, so that a broken link resumes without a snapshot.",
			field: func(s *Settings) field { return memory{&s.BacklogSize, 1} }},
		{Name: "repl-backlog-ttl", Default: "3600", Live: true,
			Help:  "The seconds without a replica after which a primary lets the backlog go. 0 is never.",
			field: func(s *Settings) field { return integer{&s.BacklogTTL, 0, math.MaxInt32} }},
		{Name: "repl-diskless-sync", Default: "yes", Live: true,
			Help:  "Sends a replica its snapshot as it is made. With no, it goes through a file in dir.",
			field: func(s *Settings) field { return boolean{&s.DisklessSync} }},
		{Name: "repl-sync-spool-size", Default: "1gb", Live: true,
			Help:  "How much of the stream may wait in dir for a replica that is taking its snapshot, on top of client-output-buffer-limit.",
			field: func(s *Settings) field { return memory{&s.SyncSpoolSize, 0} }},
		{Name: "repl-timeout", Default: "60", Live: true, Help: "The seconds of silence after which either side ends a link, or a move of slots fails.",
			field: func(s *Settings) field { return integer{&s.ReplTimeout, 1, math.MaxInt32} }},
		{Name: "repl-ping-replica-period", Alias: "repl-ping-slave-period", Default: "10", Live: true,
			Help:  "The seconds between a primary's signs of life.",
			field: func(s *Settings) field { return integer{&s.PingPeriod, 1, math.MaxInt32} }},
		{Name: "shutdown-timeout", Default: "10", Live: true,
			Help:  "The seconds that a stopping primary waits for its replicas to confirm the last write.",
			field: func(s *Settings) field { return integer{&s.ShutdownTimeout, 0, math.MaxInt32} }},
	}
}

// PrimaryLogin is the request with which a replica logs in, or nil.
func (r *Replication) PrimaryLogin() []string {
	switch {
	case r.PrimaryPassword == "":
		return nil
	case r.PrimaryUser == "":
		return []string{"AUTH", r.PrimaryPassword}
	}
	return []string{"AUTH", r.PrimaryUser, r.PrimaryPassword}
}

// An Address is where a primary listens. The zero Address is none.
type Address struct {
	Host string
	Port int64
}

// The errors of ParseAddress.
var (
	ErrPort = errors.New("the port must be a number from 0 to 65535")
	ErrHost = errors.New("the host must be a name or an IP address")
)

// ParseAddress reads the two words of REPLICAOF.
func ParseAddress(host, port string) (a Address, err error) {
	if strings.EqualFold(host, "no") && strings.EqualFold(port, "one") {
		return a, nil
	}
	portErr := integer{&a.Port, 0, math.MaxUint16}.Set(port)
	switch {
	case portErr != nil:
		return a, ErrPort
	case !IsHost(host):
		return a, ErrHost
	}
	a.Host = host
	return a, nil
}

// IsHost keeps a host's name from forging fields of INFO.
func IsHost(name string) bool {
	const longest = 255
	return name != "" && len(name) <= longest &&
		!strings.ContainsFunc(name, func(r rune) bool { return r < '!' || r > '~' || r == ',' || r == '=' })
}

// IsSet is false for the zero Address.
func (a Address) IsSet() bool { return a.Host != "" }

// Equal ignores letter case.
func (a Address) Equal(b Address) bool { return a.Port == b.Port && strings.EqualFold(a.Host, b.Host) }

// Dialable is the form that package net takes.
func (a Address) Dialable() string { return net.JoinHostPort(a.Host, strconv.FormatInt(a.Port, 10)) }

func (a Address) String() string {
	if !a.IsSet() {
		return ""
	}
	return a.Host + " " + strconv.FormatInt(a.Port, 10)
}

// Set reads the form of String, or "no one".
func (a *Address) Set(value string) (err error) {
	switch words := strings.Fields(value); len(words) {
	case 0:
		*a = Address{}
	case 2:
		*a, err = ParseAddress(words[0], words[1])
	default:
		err = errors.New(`needs a host and a port, or "no one"`)
	}
	return err
}
