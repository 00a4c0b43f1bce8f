"""The Nodes page, against a second engine on loopback. Discovery stays off."""

from playwright.sync_api import expect

from tests.harness import say
from tests.harness.mesh import converge, switch_on

HOSTILE = "<img src=x onerror=alert(1)>"


def test_pairing_sending_a_task_sharing_and_unpairing(page, engine, start_engine, provider):
    far = switch_on(start_engine(), "Finance")
    provider.script = say(f"Balanced. {HOSTILE}")
    terms = {"allow": ["status", "knowledge", "tasks"], "cluster_id": "cl-command"}
    code = far.post("/v1/mesh/invitations", terms)["code"]
    dialog = page.get_by_role("dialog")

    def click(name, within=page):
        within.get_by_role("button", name=name, exact=True).click()

    page.goto("/#/nodes")
    click("Switch on")
    click("Discover Nodes")
    expect(page.get_by_text("Discovery is off.")).to_be_visible()

    click("Invite a node")
    dialog.get_by_label("Send tasks to one cluster").check()
    click("Make a code")
    expect(dialog.get_by_role("alert")).to_contain_text("Cluster for its tasks must say")
    dialog.get_by_label("Cluster for its tasks").select_option("cl-command")
    click("Make a code")
    expect(dialog.get_by_label("Pairing code")).to_contain_text("tadpole-pair-")
    click("Done")

    click("Add by address")
    dialog.get_by_label("Address").fill(far.url)
    click("Add", dialog)
    expect(page.get_by_role("row", name="Finance")).to_contain_text("Not paired")
    click("Pair")
    dialog.get_by_label("Pairing code").fill(code)
    click("Pair", dialog)
    page.get_by_role("link", name="Finance").click()
    expect(page.get_by_role("group", name="Agents")).to_contain_text("Agent of Nine")

    click("Send a task")
    dialog.get_by_label("Task", exact=True).fill(f"Check the books. {HOSTILE}")
    click("Send", dialog)
    expect(dialog).to_contain_text(f"Balanced. {HOSTILE}")
    click("Close", dialog)
    expect(page.get_by_role("row", name="Check the books.")).to_contain_text("Completed")

    engine.post("/v1/memory/notes", {"text": "Invoices go out on Mondays."})
    page.goto("/#/memory/notes")
    click("Share")
    converge([far], ["Invoices go out on Mondays."])
    page.goto("/#/nodes?notes")
    click("Stop sharing", page.get_by_role("list", name="Shared notes"))
    converge([far], [])

    page.goto(f"/#/nodes/{far.node_id}")
    click("Unpair")
    click("Unpair", dialog)
    expect(page.get_by_text("No other nodes yet")).to_be_visible()
