"""Nodes on hosts of their own, with real Avahi. No packet can leave the test's namespaces."""

import contextlib
import subprocess

from tests.harness import Engine, wait_until
from tests.harness.deployment import Tls
from tests.harness.hosts import Network
from tests.harness.mesh import NODES, Peer, avahi, converge, pair, sees, share, switch_on
from tests.harness.namespace import isolated

SERVICE = "_tadpole._tcp.local."


@contextlib.contextmanager
def listening(lan):
    """Another mDNS stack on the switch. Gives the names that it knows, and a way to resolve one."""
    from zeroconf import ServiceBrowser, ServiceStateChange, Zeroconf

    names = set()

    def on_change(name, state_change, **_):
        (names.discard if state_change is ServiceStateChange.Removed else names.add)(name)

    with Zeroconf(interfaces=[lan.address]) as zeroconf:
        ServiceBrowser(zeroconf, SERVICE, handlers=[on_change])
        yield names, lambda name: zeroconf.get_service_info(SERVICE, name)


def finds(engine, *others):
    wanted = {other.node_id for other in others}
    wait_until(lambda: set(engine.post(f"{NODES}/discover")["discovered"]) == wanted, "discovery")


@isolated
def test_three_nodes_find_each_other_converge_and_refuse_the_unpaired(tmp_path):
    with Network() as lan, contextlib.ExitStack() as stack:
        hosts = [lan.host(name) for name in "abc"]
        a, b, c = nodes = [
            stack.enter_context(Engine(tmp_path / host.name, host=host)).start() for host in hosts
        ]
        names, resolve = stack.enter_context(listening(lan))

        # Without Avahi, the node says what is wrong. Its /run is its own from here on.
        a.host.hide("/run")
        switch_on(a, 'Büro "A"; 1', discovery=True, sync_secs=1)
        wait_until(lambda: "avahi-daemon" in str(a.get("/v1/mesh")["problems"]), "a complaint")
        assert "avahi-daemon" in a.http.post(f"{NODES}/discover").json()["detail"]

        for host in hosts:
            stack.enter_context(avahi(host, tmp_path / f"avahi-{host.name}"))
        switch_on(b, "B", discovery=True, sync_secs=1)
        switch_on(c, "C", sync_secs=1)
        finds(b, a)
        assert not any(name.startswith("C") for name in names)
        c.put("/v1/mesh", {"discovery": True})
        for node in nodes:
            finds(node, *(other for other in nodes if other is not node))
        wait_until(lambda: len(names) == 3, "zeroconf to see all three")
        heard = [resolve(name) for name in list(names)]
        assert {
            (
                f"http://{one.parsed_addresses()[0]}:{one.port}",
                *map(one.decoded_properties.get, ("id", "name", "version")),
            )
            for one in heard
        } == {(node.lan_url, node.node_id, node.get("/v1/mesh")["name"], "2.0.0") for node in nodes}
        found = c.get(f"{NODES}/{a.node_id}")
        assert (found["name"], found["address"]) == ('Büro "A"; 1', a.lan_url)
        assert (found["status"], found["report"]) == ("discovered", None)

        # Being found grants nothing.
        task = {"agent_id": "1", "message": "Hello."}
        assert c.http.post(f"{NODES}/{a.node_id}/tasks", json=task).status_code == 403
        stranger = Peer(a)
        assert stranger.post(stranger.envelope("sync", {"after": 0})).status_code == 401

        # A chain, with no address typed: what A and C say passes through B.
        pair(a, b)
        pair(c, b)
        doomed = share(a, "from A, to be deleted")
        share(c, "from C")
        converge(nodes, ["from A, to be deleted", "from C"])

        c.host.cut()
        a.request("DELETE", f"/v1/memory/notes/{doomed}")
        share(a, "from A, meanwhile")
        share(c, "from C, meanwhile")
        converge([a, b], ["from A, meanwhile", "from C"])
        converge([c], ["from A, to be deleted", "from C", "from C, meanwhile"])
        c.host.mend()
        everything = ["from A, meanwhile", "from C", "from C, meanwhile"]
        converge(nodes, everything)
        for node in nodes:
            assert (
                sorted(one["text"] for one in node.get("/v1/memory/notes")["entries"]) == everything
            )
            assert node.get("/v1/oversight/security/integrity")["status"] == "SECURE"

        # A paired node whose address is out of date is found again.
        b.put(f"{NODES}/{a.node_id}", {"address": f"{a.host.address}:9"})
        finds(b, a, c)
        sees(b, a, lambda node: (node["status"], node["address"]) == ("online", a.lan_url))

        b.request("DELETE", f"{NODES}/{c.node_id}")
        assert "not paired" in sees(c, b, lambda node: node["status"] == "refused")["error"]

        a.put("/v1/mesh", {"isolated": True})
        c.put("/v1/mesh", {"enabled": False})
        wait_until(lambda: [name[0] for name in names] == ["B"], "the advertisements to end")


@isolated
def test_nodes_talk_over_https_once_the_certificate_is_trusted(tmp_path):
    tls = Tls(tmp_path / "tls")
    with Engine(tmp_path / "a", tls.settings) as a, Engine(tmp_path / "b") as b:
        switch_on(a.start(), "A", address=tls.url, sync_secs=1)
        switch_on(b.start(), "B", sync_secs=1)
        refused = b.http.post(NODES, json={"address": tls.url}).json()["detail"]
        assert "must trust its certificate" in refused and "BIND_ADDRESS" not in refused

        trusted = "/etc/ssl/certs/ca-certificates.crt"
        subprocess.run(["mount", "--bind", tls.certificate, trusted], check=True)
        pair(a, b, address=tls.url)
        share(a, "from A")
        share(b, "from B")
        converge([a, b], ["from A", "from B"])
        assert sees(b, a, lambda node: node["report"])["address"] == tls.url
