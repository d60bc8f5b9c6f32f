"""What Kenward promises a site, shown with real browsers through public interfaces alone."""

import json
import time

import httpx
import pytest

from kenward.client import Effect, Resource, Trust, Visit
from tests.system.browsers import ANOTHER_MACHINE, Browser
from tests.system.engines import in_chromium, in_firefox
from tests.system.scripted import Script, attribute
from tests.system.waiting import until

PUBLIC = {"handbook"}
INTERNAL = PUBLIC | {"roadmap"}
EVERYTHING = INTERNAL | {"forecast", "salaries", "acquisition"}
SECRET = Resource("document", "acquisition")
SECRET_TEXT = "48 million"
OPEN, STEP_UP, TOO_LOW = ("ALLOW", "cleared"), ("STEP_UP", "above_ceiling"), ("DENY", "clearance_too_low")


def visit_of(browser: Browser, subject: str = "director", **changes: str) -> Visit:
    own = {"token": browser.cookies["kenward"], "address": "127.0.0.1", "user_agent": browser.user_agent}
    return Visit(subject, **own | changes)


def capture_of(browser: Browser) -> dict:
    return json.loads(browser.signed_call()["body"])["capture"]


def test_an_enrolled_browser_reads_secrets_and_still_does_after_restarts(browser, admin, deployment):
    browser.sign_in("director")
    assert browser.open("acquisition") == STEP_UP
    assert SECRET_TEXT not in browser.driver.page_source

    browser.enrol(admin.issue_enrolment_code("director").code)
    assert browser.shown == OPEN
    assert SECRET_TEXT in browser.find("#text").text
    decision_id = browser.find("[data-decision]").get_attribute("data-decision")

    browser.restart()
    deployment.restart()
    assert browser.open("acquisition") == OPEN
    browser.click("#sign-out")
    browser.sign_in("director")
    assert browser.open("acquisition") == OPEN

    record = json.dumps(until(lambda: deployment.audit_record(decision_id), "the audit record"))
    assert all(fact in record for fact in ("acquisition", "ALLOW", "secret:finance", "enrolled_key"))


def test_the_password_in_the_other_engine_opens_only_public_documents(director, other_browser):
    other_browser.sign_in("director")
    assert other_browser.trust == ("unknown", "not_enrolled")
    assert other_browser.opens() == PUBLIC
    assert other_browser.open("roadmap") == STEP_UP
    assert director.opens() == EVERYTHING


def test_the_password_and_the_exact_fingerprint_open_nothing_above_the_familiar_ceiling(director):
    thief = Script(director.origin, capture_of(director))
    thief.sign_in("director")
    until(lambda: thief.call("renew").json()["trust"] == "familiar", "the fingerprint to be recognised")
    assert thief.opens() == INTERNAL


def test_a_strong_login_that_was_used_enrols_nothing(director, other_browser, admin):
    # The site's own cookie holds the strong login, and the site asserts it again for whoever brings it.
    other_browser.driver.add_cookie({"name": "demo_login", "value": director.cookies["demo_login"]})
    assert other_browser.open("acquisition") == STEP_UP
    assert other_browser.trust == ("unknown", "not_enrolled")
    subject = admin.get_subject("director")
    assert len(subject.sessions) == 2
    assert sum(browser.enrolled for browser in subject.browsers) == 1


@pytest.mark.parametrize(
    ("change", "reason"),
    [({"address": "127.0.0.2"}, "other_network"), ({"user_agent": "Other/1.0"}, "other_user_agent")],
)
def test_a_cookie_copied_elsewhere_gets_renew_and_cannot_renew(director, app, change, reason):
    visit = visit_of(director, **change)
    decision = app.check(visit, "read", SECRET)
    assert (decision.effect, decision.reasons) == (Effect.RENEW, (reason,))

    thief = Script(director.origin, capture_of(director), address=visit.address, cookies=director.cookies)
    thief.agent.user_agent = visit.user_agent
    refused = thief.get("/documents/acquisition")
    assert (refused.status_code, refused.headers["kenward-effect"]) == (401, "RENEW")
    challenge = refused.headers.get("kenward-challenge", "")
    assert thief.call("renew", challenge=challenge).json()["error"] == "no_session"

    # The renewal page's ticket gives the thief's key a session of its own, and none of the owner's trust.
    assert thief.call("open", ticket=attribute(refused, "data-ticket"), challenge=challenge).is_success
    assert thief.opens() <= INTERNAL
    assert director.open("acquisition") == OPEN


def test_a_cookie_copied_within_one_network_dies_within_the_fresh_bound(director, app, fresh_within):
    copy = visit_of(director)
    copied = time.monotonic()
    assert app.check(copy, "read", SECRET).allowed
    revision = fresh_within(3)

    def refusal():
        past_the_bound = time.monotonic() - copied > 3
        decision = app.check(copy, "read", SECRET, at_least_revision=revision)
        assert not (decision.allowed and past_the_bound)
        return None if decision.allowed else (decision.effect, decision.reasons)

    assert until(refusal, "the copy to die") == (Effect.RENEW, ("token_not_fresh",))
    assert director.open("acquisition") == OPEN


@in_chromium
def test_a_replayed_proof_is_refused(director):
    sent = director.signed_call()
    headers = sent["headers"] | {"origin": director.origin, "user-agent": director.user_agent}
    replayed = httpx.post(sent["url"], content=sent["body"], headers=headers, trust_env=False)
    assert (replayed.is_client_error, replayed.json()["error"]) == (True, "proof_used")
    assert "set-cookie" not in replayed.headers


@in_firefox
def test_a_replayed_ticket_is_refused(browser):
    browser.sign_in("director")
    browser.go("/step-up")
    ticket = browser.find("[data-ticket]").get_attribute("data-ticket")
    replayed = Script(browser.origin, capture_of(browser)).call("open", ticket=ticket)
    assert (replayed.is_client_error, replayed.json()["error"]) == (True, "ticket_used")


@in_chromium
def test_one_subjects_token_is_refused_under_anothers_login(director, app):
    decision = app.check(visit_of(director, "analyst"), "read", Resource("document", "handbook"))
    assert (decision.effect, decision.reasons) == (Effect.DENY, ("other_subject",))

    thief = Script(director.origin, capture_of(director))
    thief.sign_in("analyst")
    thief.agent.token = director.cookies["kenward"]
    assert thief.get("/documents/forecast").headers["location"].startswith("/login")


def test_cleared_storage_is_familiar_and_one_step_up_restores_it(director, admin):
    director.begin_afresh(director.origin)
    director.sign_in("director")
    director.wait_for("return (await kenward.renew()) === 'familiar'")
    assert director.opens() == INTERNAL
    assert director.trust == ("familiar", "resembles_enrolled")

    director.enrol(admin.issue_enrolment_code("director").code)
    assert director.opens() == EVERYTHING


def test_a_verdict_outlives_a_new_login_until_a_step_up(director, admin):
    director.open("handbook")
    director.run(ANOTHER_MACHINE)

    def verdict_stands():
        director.run("await kenward.renew()")
        return any(browser.verdict for browser in admin.get_subject("director").browsers)

    until(verdict_stands, "a verdict")
    director.click("#sign-out")
    director.sign_in("director")
    assert director.trust == ("unknown", "verdict_stands")
    assert director.opens() == PUBLIC

    director.begin_afresh(director.origin)
    director.sign_in("director")
    assert director.opens() == PUBLIC

    director.enrol(admin.issue_enrolment_code("director").code)
    assert director.opens() == EVERYTHING


def test_revoking_the_browser_changes_the_next_decision(director, admin, app):
    visit = visit_of(director)
    assert app.check(visit, "read", SECRET).allowed
    revision = admin.revoke_browser("director", app.get_session(visit).session.browser_id)
    decision = app.check(visit, "read", SECRET, at_least_revision=revision)
    assert (decision.effect, decision.reasons) == (Effect.DENY, ("session_ended",))

    director.sign_in("director")
    assert director.trust == ("unknown", "browser_revoked")
    assert director.opens() == PUBLIC


@in_chromium
@pytest.mark.parametrize(
    "write",
    [
        pytest.param(lambda admin: admin.grant_identity("analyst", "analyst", "internal"), id="clearance"),
        pytest.param(lambda admin: admin.set_labels([Resource("document", "forecast", "secret:finance")]), id="label"),
    ],
)
def test_a_lower_clearance_or_a_higher_label_changes_the_next_decision(browser, deployment, admin, app, write):
    browser.sign_in("analyst", deployment.second_factor)
    question = (visit_of(browser, "analyst"), "read", Resource("document", "forecast"))
    assert app.check(*question).allowed
    decision = app.check(*question, at_least_revision=write(admin))
    assert (decision.effect, decision.reasons) == (Effect.DENY, ("clearance_too_low",))
    # A new token carries the revision, so the site's own check asks for it too.
    browser.run("await kenward.renew()")
    assert browser.open("forecast") == TOO_LOW


def test_no_trust_lets_a_user_read_above_their_clearance(browser, admin):
    def reads_nothing_above(trust: Trust, within: set[str]):
        assert browser.opens() == within
        assert browser.trust[0] == trust
        assert browser.open("salaries") == TOO_LOW
        assert browser.open("acquisition") == TOO_LOW
        assert SECRET_TEXT not in browser.driver.page_source

    browser.sign_in("analyst")
    reads_nothing_above(Trust.UNKNOWN, PUBLIC)
    browser.enrol(admin.issue_enrolment_code("analyst").code)
    reads_nothing_above(Trust.TRUSTED, INTERNAL | {"forecast"})
    browser.begin_afresh(browser.origin)
    browser.sign_in("analyst")
    browser.wait_for("return (await kenward.renew()) === 'familiar'")
    reads_nothing_above(Trust.FAMILIAR, INTERNAL)
