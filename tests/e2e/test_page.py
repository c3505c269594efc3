"""The gateway's page, in Chromium. GRIDFILL_SCREENSHOTS names a folder for pictures of it."""

import base64
import os
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest
from PIL import Image

from gateway_support import Gateway
from harness import BACKEND, BUILD, ROOT, Server
from pictures import viewed

if not shutil.which("chromedriver") and os.environ.get("GRIDFILL_REQUIRE_BROWSER") != "1":
    pytest.skip("chromedriver is not on PATH", allow_module_level=True)

from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.ui import Select, WebDriverWait


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    for flag in "headless", "no-sandbox", "no-proxy-server", "disable-dev-shm-usage":
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    options.proxy = webdriver.Proxy({"proxyType": "direct"})
    # Importing cv2 sets a library path that is not meant for the system's programs.
    service = webdriver.ChromeService(shutil.which("chromedriver"), env={"PATH": os.defpath})
    with webdriver.Chrome(options, service) as running:
        yield running


class Page:
    def __init__(self, browser, gateway, width=1280, height=900):
        self.browser = browser
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 500}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        browser.get_log("browser")
        browser.get(f"http://{gateway.address}/")
        WebDriverWait(browser, 30, 0.02).until(lambda _: self["#after-size"].text or self.error())

    def __getitem__(self, selector):
        return self.browser.find_element("css selector", selector)

    def error(self):
        return self["#error"].text

    def settle(self):
        wait = WebDriverWait(self.browser, 30, 0.02)
        wait.until(lambda _: self["#results"].get_attribute("aria-busy") == "false")

    def choose(self, selector, value):
        Select(self[selector]).select_by_value(value)
        # A person's choice also sends this event, which the driver leaves out.
        script = "arguments[0].dispatchEvent(new Event('input', {bubbles: true}))"
        self.browser.execute_script(script, self[selector])

    def open(self, path):
        self["#file"].send_keys(str(path))
        self.choose("#format", "png")
        self.settle()

    def shown(self):
        """The result's pixels, as the browser has them."""
        self.settle()
        assert not self.error()
        url = self.browser.execute_script(
            """const image = arguments[0];
            return image.decode().then(() => {
              const size = {width: image.naturalWidth, height: image.naturalHeight};
              const canvas = Object.assign(document.createElement("canvas"), size);
              canvas.getContext("2d").drawImage(image, 0, 0);
              return canvas.toDataURL();
            });""",
            self["#after"],
        )
        return viewed(base64.b64decode(url.partition(",")[2]))[..., :3]

    def drag(self, left, top, right, bottom):
        """Over the source, in fractions of it."""
        size = (before := self["#before"]).size
        start, end = (
            (round((x - 0.5) * size["width"]), round((y - 0.5) * size["height"]))
            for x, y in [(left, top), (right, bottom)]
        )
        actions = ActionChains(self.browser, 0).move_to_element_with_offset(before, *start)
        actions.click_and_hold().move_to_element_with_offset(before, *end).release().perform()

    def keep(self, name):
        if folder := os.environ.get("GRIDFILL_SCREENSHOTS"):
            self.browser.save_screenshot(f"{folder}/{name}.png")


@pytest.fixture(scope="module")
def gateway(server):
    with Gateway(server.address) as running:
        yield running


@pytest.fixture
def page(browser, gateway):
    return Page(browser, gateway)


def test_the_sample_and_a_dragged_box(page, gateway):
    page.choose("#format", "png")
    plain = page.shown()
    page.choose("#hiding", "fill")
    page.drag(0.25, 0.25, 0.75, 0.5)
    changed = (page.shown() != plain).any(2)
    rows, columns = (np.flatnonzero(changed.any(axis)) / changed.shape[1 - axis] for axis in (1, 0))
    assert [*columns[[0, -1]], *rows[[0, -1]]] == pytest.approx([0.25, 0.75, 0.25, 0.5], abs=0.01)
    assert "PNG" in page["#after-size"].text and "Encoding" in page["#stages"].text
    assert page["#launches-table"].is_displayed() == (BACKEND == "cuda")
    assert not page["#token"].is_displayed()
    assert page.browser.get_log("browser") == []
    fetched = page.browser.execute_script("return performance.getEntriesByType('resource')")
    assert all(f"//{gateway.address}/" in entry["name"] for entry in fetched)
    page.keep("desktop")


def test_every_step_works_as_it_is_offered(page):
    for option in Select(page["#operation"]).options:
        option.click()
        page["#add-step"].click()
    page["#add-box"].click()
    for hiding in "pixelate", "gaussian", "fill":
        page.choose("#hiding", hiding)
        assert page.shown().shape == (200, 200, 3)


def test_the_copied_requests_give_the_shown_result(page, server, picture, tmp_path):
    file = (tmp_path / "in.png").rename(tmp_path / "-it's <b>$(x).png")
    page.open(file)
    page.choose("#operation", "gaussian")
    page["#add-step"].click()
    assert np.array_equal(page.shown(), cv2.GaussianBlur(picture, (0, 0), 5))
    page["#add-box"].click()
    expected = page.shown()
    env = {
        "PATH": f"{BUILD}/bin:{os.environ['PATH']}",
        "PYTHONPATH": ROOT / "client/python/src",
        "GRIDFILL_SERVER": server.address,
    }
    for language, program in ("curl", "bash"), ("command", "bash"), ("python", sys.executable):
        page.choose("#language", language)
        code = page["#code"].get_attribute("value")
        subprocess.run([program, "-c", code], cwd=tmp_path, env=env, check=True)
        assert np.array_equal(np.array(Image.open(tmp_path / "result.png")), expected), language
        (tmp_path / "result.png").unlink()


def test_a_failure_hides_the_old_result(page, tmp_path):
    (file := tmp_path / "drawing.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg"/>')
    page.open(file)
    assert "SVG" in page.error() and not page["#after"].is_displayed()


def test_the_keyboard_is_enough(page):
    plain = page.shown()
    for _ in range(10):
        ActionChains(page.browser).send_keys(Keys.TAB).perform()
        if page.browser.switch_to.active_element == page["#add-box"]:
            break
    ActionChains(page.browser).send_keys(Keys.ENTER).perform()
    assert page.browser.switch_to.active_element == page["#boxes input"]
    assert not np.array_equal(page.shown(), plain)
    controls = page.browser.find_elements("css selector", "input, select, button, textarea")
    assert all(control.accessible_name for control in controls if control.is_displayed())


def test_it_fits_a_phone(browser, gateway):
    page = Page(browser, gateway, 360, 740)
    page.drag(0.1, 0.1, 0.5, 0.5)
    page.settle()
    assert page["#boxes li"].is_displayed()
    assert browser.execute_script("return document.documentElement.scrollWidth") == 360
    page.keep("phone")


def test_it_asks_for_a_token(browser, tmp_path):
    (token := tmp_path / "token").write_text("s3cret")
    with Server(f"--token_file={token}") as server, Gateway(server.address) as gateway:
        page = Page(browser, gateway)
        page["#token"].send_keys("s3cret")
        assert page.shown().size > 0
        assert "s3cret" not in page["#code"].get_attribute("value")
