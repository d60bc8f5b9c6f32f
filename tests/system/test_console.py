"""Chromium walks every page of the console. Set CONSOLE_SCREENSHOTS to a directory to look at them."""

import asyncio
import os
from pathlib import Path

import sqlalchemy as sa

from kenward.client import Grant, Resource
from kenward.detector.tables import profiles
from tests.captures import CHROMIUM, FIREFOX, altered
from tests.embedded import POLICY
from tests.system.browsers import Browser
from tests.trainer.test_versions import publish
from tests.watched import colleagues, give_office_hours, give_profile, pointer_profile

HOSTILE = {name: f'"><script>alert("{name}")</script>' for name in ("agent", "subject", "resource")}
LONG = "0123456789" * 50


async def simulate(kenward):
    """Makes each kind of record. Gives the decisions' ids and the code that a browser shows."""
    admin, decisions = kenward.admin, {}

    async def ask(name, agent, resource, **visit):
        decisions[name] = (await kenward.client.check(kenward.visit(agent, **visit), "read", resource)).id

    labels = {"board-minutes": "secret:finance", "handbook": "internal", HOSTILE["resource"]: "public", LONG: "public"}
    await admin.set_labels([Resource("memo", key, label) for key, label in labels.items()])
    await admin.grant_identities([(name, Grant("clerk")) for name in (HOSTILE["subject"], LONG)])
    await admin.issue_enrolment_code("clerk")
    await publish(kenward)
    await give_office_hours(kenward, "director")
    await give_profile(kenward, "director", "pointer", pointer_profile(1))
    async with kenward.database.write() as connection:
        await connection.execute(sa.insert(profiles), colleagues(kenward.clock()))

    owner = await kenward.log_in(strong=True)
    await ask("trusted", owner, Resource("memo", "board-minutes"))
    moved = altered(CHROMIUM, timezone="Asia/Tokyo", screenResolution=[2560, 1440], languages=[["ja-JP"]])
    await ask("familiar", await kenward.log_in(agent=kenward.agent(moved)), Resource("memo", "board-minutes"))
    thief = kenward.agent(FIREFOX, key=owner.key)
    thief.subject = "director"
    await thief.must("renew")
    await ask("verdict", thief, Resource("memo", "board-minutes"))
    await ask("stranger", owner, Resource("memo", "handbook"), subject="nobody", token="")
    await ask("long", await kenward.log_in(LONG), Resource("memo", LONG), user_agent=LONG * 2)

    await admin.apply_policy(POLICY + "shadow: [app]")
    clerk = await kenward.log_in("clerk")
    await ask("denied", clerk, Resource("memo", "board-minutes"))
    await ask("shadowed", clerk, Resource("memo", "handbook"))
    hostile = await kenward.log_in(HOSTILE["subject"], kenward.agent(altered(CHROMIUM, HOSTILE["agent"])))
    await ask("hostile-shadowed", hostile, Resource("report", HOSTILE["resource"], "internal"))
    await ask("hostile", hostile, Resource("memo", HOSTILE["resource"]))
    await kenward.audit_record(decisions["hostile"])
    await hostile.must("ask")
    return decisions, (await clerk.must("ask"))["approval_code"]


class Walker(Browser):
    def look(self, name, *phrases):
        """Checks the page at a desktop's width and at a phone's."""
        text = self.run("return document.body.innerText")
        assert [phrase for phrase in phrases if phrase not in text] == [], name
        assert self.run("return document.scripts.length") == 0, name
        assert [line for line in self.driver.get_log("browser") if line["source"] != "network"] == [], name
        for width in 390, 1280:
            size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
            self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
            if folder := os.environ.get("CONSOLE_SCREENSHOTS"):
                size["height"] = min(2400, self.run("return document.body.offsetHeight"))
                self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
                self.driver.save_screenshot(Path(folder, f"{name}-{width}.png"))
            assert self.run("return document.documentElement.scrollWidth") <= width, name

    def open_section(self, name, *phrases):
        self.click(f"nav a[href$='/{name}']")
        self.look(name, *phrases)

    def confirm(self, button, name, *phrases):
        self.click(button)
        self.look(name)
        self.click("#confirm")
        self.look(f"{name}-done", *phrases)


def walk(browser, key, decisions, code):
    browser.go("/")
    browser.look("login")
    browser.find("[name=key]").send_keys(key)
    browser.click("main button")
    browser.look("decisions", HOSTILE["subject"], HOSTILE["resource"])
    base = browser.run("return new URL('.', location).pathname")

    browser.find("[name=subject]").send_keys(HOSTILE["subject"])
    browser.click(".search button")
    browser.click("a.open")
    browser.look("decision-hostile", *HOSTILE.values())
    browser.click("h1 a")
    browser.look("subject-hostile", HOSTILE["subject"], "Waiting for approval")
    for name in "trusted", "stranger", "long", "verdict", "familiar":
        browser.go(f"{base}record?id={decisions[name]}")
        browser.look(f"decision-{name}")
    assert browser.run("return document.querySelector('.against rect').getBoundingClientRect().width") > 1
    browser.click("aside a[href*=policy]")
    browser.look("policy", "levels:")

    browser.open_section("shadow", HOSTILE["subject"], "Needs to enrol")
    browser.open_section("enrolments", HOSTILE["subject"])
    browser.find("form:has([value=clerk]) .code").send_keys(code)
    browser.click("form:has([value=clerk]) button")
    browser.look("approved", "The browser is approved")

    browser.open_section("subjects", HOSTILE["subject"])
    browser.click("a[href$='=director']")
    browser.look("subject", "Verdict")
    browser.click("a[href*='behaviour?']")
    browser.look("behaviour", "every 24 hours", "Hurst exponent", "Pointer")
    browser.click("h1 a")
    browser.confirm("#browsers button", "revoke-browser", "The browser is revoked")
    browser.click("[action$=issue-code] button")
    browser.look("code", "shown only this once")

    browser.open_section("labels", HOSTILE["resource"])
    browser.find("tr:has([value=handbook]) [list]").send_keys("confidential")
    browser.confirm("tr:has([value=handbook]) button", "set-label", "The label is set", "confidential")
    browser.open_section("changes", "on-call", HOSTILE["subject"])
    browser.click("a.open")
    browser.look("change", "on-call", "handbook")
    browser.go(f"{base}record?id=none-1")
    browser.look("error", "Not found")

    browser.open_section("models", "Serving")
    browser.confirm("[action$=roll-back] button", "roll-back", "That model now serves")
    browser.driver.get(browser.find("a[href*=report]").get_attribute("href"))
    browser.look("report", "Confusion matrix")
    assert browser.run("return [window.origin, [...document.images].every((one) => one.naturalWidth)]") == [
        "null",
        True,
    ]

    browser.go(base)
    browser.click("#log-out")
    browser.go(base)
    assert browser.page == "login"


async def test_every_page_works_within_its_csp_and_hostile_text_stays_text(kenward, tmp_path):
    key = await kenward.admin.create_api_key("on-call", ["admin"])
    decisions, code = await simulate(kenward)
    browser = await asyncio.to_thread(Walker, "chromium", tmp_path / "profile")
    browser.origin = kenward.console_url
    try:
        await asyncio.to_thread(walk, browser, key.key, decisions, code)
    finally:
        browser.driver.quit()
