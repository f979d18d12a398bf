package main

import (
	"github.com/cellserver/cellserver/commands"
	"github.com/cellserver/cellserver/internal/cluster/etcd"
	"github.com/cellserver/cellserver/internal/cluster/member"
	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/door/server"
	"github.com/cellserver/cellserver/internal/engine"
)

// prepareNode returns what keeps the server in its cluster, if it has one, until it stops.
func prepareNode(host commands.Host) (takePart func(*server.Server), err error) {
	settings := host.Settings.Load()
	if !settings.UsesEtcd() {
		if member.HasID(settings) {
			host.Log.Warn("this folder was a cluster's node's, but without cluster-etcd the server stands alone")
		}
		return func(*server.Server) {}, nil
	}
	store, err := etcd.New(settings, settings.Lease()/2)
	if err != nil {
		return nil, err
	}
	err = host.Settings.Update(func(next *config.Settings) (err error) {
		next.NodeID, err = member.LoadID(next)
		return err
	})
	return func(running *server.Server) {
		defer store.Close()
		select {
		case <-running.Loaded:
			member.Run((*engine.Engine)(running.Engine), store)
		case <-running.Engine.Done():
		}
	}, err
}
