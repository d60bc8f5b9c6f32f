"""Starts real Chromium and Firefox, headless, on a profile that outlives them."""

import os
import shutil
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.remote.webdriver import WebDriver


def program(*names: str) -> str:
    """Given a path, Selenium downloads nothing."""
    path = next(filter(None, map(shutil.which, names)), None)
    assert path, f"{names[0]} is not on PATH; run `make tools`, then `make test-system`"
    return path


def chromium(profile: Path) -> WebDriver:
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    for argument in (
        "--headless",
        f"--user-data-dir={profile}",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-dev-shm-usage",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
    ):
        options.add_argument(argument)
    return webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver")))


def firefox(profile: Path) -> WebDriver:
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    # Selenium's own `options.profile` works on a copy, which would lose the key at a restart.
    for argument in ("-headless", "-profile", str(profile)):
        options.add_argument(argument)
    # Firefox still knows `localhost` with its resolver off.
    options.set_preference("network.dns.disabled", True)
    options.set_preference("network.proxy.type", 0)
    options.set_preference("network.captive-portal-service.enabled", False)
    options.set_preference("network.connectivity-service.enabled", False)
    return webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver")))


ENGINES = {"chromium": chromium, "firefox": firefox}

# For what does not depend on the engine, or needs one engine's tools.
in_chromium = pytest.mark.parametrize("engine", ["chromium"])
in_firefox = pytest.mark.parametrize("engine", ["firefox"])
