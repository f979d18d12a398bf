package main

import "testing"

// pretendCluster has the page's polls tell of the first primary in a healthy cluster of 33 shards and 100 nodes, as
// window.edit changes it. Most states of a cluster are too brief or too slow to bring about.
const pretendCluster = `(() => {
	const node = (number, state) => ({ id: "id" + number, address: "192.0.2." + number + ":6379", state, self: number === 0 });
	const real = fetch;
	window.edit = () => {};
	window.fetch = async (...request) => {
		const s = await (await real(...request)).json();
		const shards = Array.from({ length: 33 }, (_, i) => ({
			slots: 496, ranges: "0-99 200 300-399 500-599 700-894", primary: node(3 * i, "up"), replicas: [node(3 * i + 1, "synced"), node(3 * i + 2, "synced")],
		}));
		const c = Object.assign(s.cluster, { usesEtcd: true, hasLease: true, servedSlots: 496, shards, spares: [node(99, "up")] });
		const become = (role, node, obstacle) => {
			shards[0].primary.self = false;
			node.self = true;
			c.role = role;
			s.obstacles = [obstacle];
		};
		const follow = (state, link) => {
			become("replica", Object.assign(shards[0].replicas[0], { state }), "readonly");
			Object.assign(s, { link, primary: shards[0].primary.address });
		};
		s.version = window.edit({ s, c, shards, become, follow }) ?? s.version;
		return Response.json(s);
	};
	return "pretending";
})()`

func (b *browser) openPretendedCluster(t *testing.T) {
	b.open(runWithHTTP(t, "--cluster-single", "yes").address)
	b.await(pretendCluster, "pretending")
}

// editCluster returns when the page shows the edit, whose name it has in place of the version.
func (b *browser) editCluster(name, edit string) {
	b.t.Helper()
	b.await(`window.edit = ({ s, c, shards, become, follow }) => { `+edit+`; return "<`+name+`>"; }`, name)
	b.awaitText("#about", "<"+name+">")
}

func testPageJudgesACluster(t *testing.T, b *browser) {
	const markup = `<img src=x onerror=document.body.remove()>`
	b.openPretendedCluster(t)
	for _, state := range []struct{ name, edit, level, headline, part string }{
		{"well", ``, "good", "Ready", "Shard 1 496 0-99, 200, 300-399 and 2 more 192.0.2.0:6379 up this node 192.0.2.1:6379 synced"},
		{"no replicas", `shards[1].replicas = null`, "good", "Ready", "192.0.2.3:6379 up none"},
		{"resize", `c.move = {from: 1, to: 2, slots: 128}`, "good", "Ready", "Moving 128 slots from shard 1 to shard 2"},
		{"handing over", `c.handingOver = true; s.obstacles = ["paused"]`, "good", "Ready", "primary of shard 1, serving 496 slots etcd has its lease"},
		{"handed over", `follow("synced", {state: "connect", failure: "EOF"})`, "good", "Ready for reads", "replica of shard 1"},
		{"spare", `become("spare", c.spares[0], "clusterdown")`, "good", "Ready as a spare", "Spares 192.0.2.99:6379 up this node"},
		{"syncing", `follow("syncing", {state: "sync"})`, "warning", "This replica is syncing", "caught up with 192.0.2.0:6379"},
		{"shut out", `follow("syncing", {state: "connect", failure: "NOAUTH"})`, "bad", "The link is down", "and masterauth. NOAUTH"},
		{"failed move", `c.move = {from: 1, to: 2, slots: 1, failures: 2, failure: "` + markup + `"}`,
			"warning", "A move of slots has failed", "Attempt 2 failed: " + markup},
		{"no etcd", `c.hasLease = false; shards[1].primary.state = "down"`, "warning", "No lease in etcd", "goes on by its replicas' confirmations"},
		{"no etcd, no rival", `c.hasLease = false; shards[0].replicas = null`, "warning", "No lease in etcd", "no replica could take over"},
		{"fenced", `c.hasLease = false; c.fenced = true; s.obstacles = ["clusterdown"]`, "bad", "This primary is fenced", "as etcd last had them"},
		{"restarted", `shards[0].primary.state = "restarted"; s.obstacles = ["clusterdown"]`, "bad", "This primary has restarted", "come back empty"},
		{"overdue", `s.obstacles = ["clusterdown"]`, "bad", "A change of owner is stuck", "until etcd records"},
		{"not created", `become("spare", c.spares[0], "clusterdown"); c.shards = null`, "bad", "The cluster has no shards", "cluster resize"},
		{"primaries down", `shards.slice(1).forEach((shard) => shard.primary.state = "down")`, "bad", "Slots have no primary", "shard 4 and 29 more"},
		{"replica down", `shards[1].replicas[0].state = "down"`, "warning", "A node is down", "in etcd: 192.0.2.4:6379."},
		{"unprotected", `shards[1].replicas.forEach((node) => node.state = "syncing")`, "warning", "A shard has no synced replica", "place in shard 2."},
	} {
		b.editCluster(state.name, state.edit)
		b.awaitVerdict(state.level, state.headline)
		b.awaitText("body", state.part)
	}
	b.resize(360)
	b.await(cellsOutOfSight, "<>")
}
