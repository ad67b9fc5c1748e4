"""The console in a real Chromium."""

import contextlib
import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

_OFFLINE = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync"
# Chromium heeds only the last list of features to turn off, so this repeats those that Playwright names.
_UNWANTED = """
    AimEnabled AvoidCorsURLLoaderRestartOnRedirect AvoidUnnecessaryBeforeUnloadCheckSync DestroyProfileOnBrowserClose
    HttpsFirstBalancedModeAutoEnable HttpsUpgrades LensOverlay MediaRouter NetworkTimeServiceQuerying OptimizationHints
    PaintHolding PreconnectToSearch SuppressFullscreenFromUnfocusedView ThirdPartyStoragePartitioning
"""
# Processes that each new window would start for an address bar that nobody sees, and for a page that never comes.
_UNSEEN = "PreloadTopChromeWebUI SpareRendererForSitePerProcess WebUIOmniboxAimPopup WebUIOmniboxPopup"
_FLAGS = [*_OFFLINE.split(), "--no-proxy-server", "--disable-features=" + ",".join((_UNWANTED + _UNSEEN).split())]
# The first is the same engine with no windows around it, which is faster.
_PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser")
# Only ends a test that would hang.
_PATIENCE_MS = 60_000


@contextlib.contextmanager
def chromium():
    program = next(filter(None, map(shutil.which, _PROGRAMS)), None)
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs the package chromium-headless-shell")
    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_FLAGS)
        with contextlib.closing(browser):
            yield browser


@contextlib.contextmanager
def watched_page(browser, origin, **options):
    """A page that must raise no error, break no security policy, and ask nothing of another origin."""
    problems = []
    with browser.new_context(base_url=origin, **options) as context:
        context.set_default_timeout(_PATIENCE_MS)
        context.on(
            "request", lambda sent: sent.url.removeprefix("blob:").startswith(origin) or problems.append(sent.url)
        )
        context.on("weberror", lambda raised: problems.append(raised.error))
        # The browser also logs each refusal by the API, which tests provoke.
        context.on(
            "console",
            lambda line: line.type == "error" and "Failed to load" not in line.text and problems.append(line.text),
        )
        yield context.new_page()
    assert not problems


def press(place, name):
    place.get_by_role("button", name=name, exact=True).click()
