"""Drives headless Chromium through the tests. scripts/test-web builds what they need."""

import argparse
import functools
import shutil
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import ConsoleMessage, Page, expect, sync_playwright

# The browser's own Vulkan driver for the CPU, and no watchdog, as that compiles slowly.
FLAGS = [
    "--enable-unsafe-webgpu",
    "--use-webgpu-adapter=swiftshader",
    "--disable-gpu-watchdog",
    "--disable-background-networking",
]

WITHOUT_SUBGROUPS = """
const { get } = Object.getOwnPropertyDescriptor(GPUAdapter.prototype, "features");
Object.defineProperty(GPUAdapter.prototype, "features", {
  get() { return new Set([...get.call(this)].filter((name) => !name.startsWith("subgroup"))); },
});
"""

WITHOUT_WEBGPU = "delete Navigator.prototype.gpu;"

COMPILE = """async (code) => {
  window.device ??= await (await navigator.gpu.requestAdapter())
    .requestDevice({ requiredFeatures: ["subgroups"] });
  device.pushErrorScope("validation");
  const module = device.createShaderModule({ code });
  device.popErrorScope();
  const { messages } = await module.getCompilationInfo();
  return messages.map(({ lineNum, message }) => `${message}: ${code.split("\\n")[lineNum - 1]}`);
}"""

# A panic leaves its promise pending, so it is caught on its way out.
CALL = """(source) => new Promise(async (resolve, reject) => {
  addEventListener("error", (event) => reject(event.error));
  addEventListener("unhandledrejection", (event) => reject(event.reason));
  window.tests = await import("./wavepick_web_tests.js");
  await tests.default();
  resolve(await eval(`(async () => ${source})()`));
})"""

# The list is made again for each part, and a part has to fit wasm's memory.
PARTS = 4
LONGEST_MILLISECONDS = 20 * 60 * 1000


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def opened(site: Path, path: str, script: str = "") -> Iterator[Page]:
    """A page in a browser of its own. Any error on its console is a failure."""
    handler = functools.partial(QuietHandler, directory=str(site))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        page, errors = browser.new_page(viewport={"width": 800, "height": 900}), []

        def note(error: object) -> None:
            print(f"FAILED: {error}", flush=True)
            errors.append(error)

        page.on("console", lambda message: note(message.text) if message.type == "error" else None)
        page.on("pageerror", note)
        page.add_init_script(script)
        page.goto(f"http://127.0.0.1:{server.server_port}/{path}")
        yield page
        browser.close()
        server.shutdown()
    if errors:
        sys.exit(f"{len(errors)} failures")


def tint(site: Path, one_in: int) -> str:
    files = sorted((site / "kernels").iterdir())[::one_in]
    with opened(site, "empty.html") as page:
        for file in files:
            if messages := page.evaluate(COMPILE, file.read_text()):
                sys.exit("\n".join([f"Tint refuses {file}:", *messages]))
    assert len(files) * one_in > 1000
    return f"Tint accepts {len(files)} kernels"


def api(site: Path) -> str:
    with opened(site, "empty.html") as page:
        page.evaluate(CALL, "tests.test_api()")
    return "the API's tests pass"


def example(site: Path, script: str, device: str) -> str:
    with opened(site, "index.html", script) as page:
        expect.set_options(timeout=LONGEST_MILLISECONDS)
        expect(page.locator("#check.good, #check.bad")).to_be_visible()
        said = page.inner_text("#device") + " " + page.inner_text("#check")
        assert device in said and "All 1,120 golden tokens are right" in said, said
        page.screenshot(path=site / f"{device}.png", full_page=True)
        # The second row of the golden tokens' first two lines.
        for temperature, token in [("1", "1805"), ("0", "1805")]:
            for name, value in [("top-p", "1"), ("seed", "1"), ("temperature", temperature)]:
                page.fill(f"[name={name}]", value)
            flags = f"--temperature {temperature} --top-k 0 --top-p 1 --min-p 0 --seed 1"
            expect(page.locator("#command")).to_contain_text(flags)
            assert page.get_attribute("#token", "data-id") == token
            assert page.inner_text("#kept") == ("49,152" if temperature == "1" else "1")
    return said


def conformance(site: Path, mode: str, one_in: int, operations: list[str]) -> str:
    script = WITHOUT_SUBGROUPS if mode == "no-subgroups" else ""
    profile, on_gpu = "checked" if mode == "pooled" else "native", str(mode != "cpu").lower()
    with opened(site, "empty.html", script) as page:
        page.evaluate(CALL, f"void (window.on = await tests.Checker.open('{profile}', {on_gpu}))")
        assert page.evaluate("on.has_subgroups()") == (mode in ("subgroups", "pooled"))
        log, last = (site / f"{mode}.log").open("w", buffering=1), [time.monotonic()]

        def note(case: ConsoleMessage) -> None:
            print(f"{time.monotonic() - last[0]:.2f} s: {case.text}", file=log)
            last[0] = time.monotonic()

        page.on("console", note)
        parts = max(PARTS // one_in, 1)
        calls = (f"on.check({part}, {parts * one_in}, {operations})" for part in range(parts))
        passed = sum(page.evaluate(CALL, call) for call in calls)
    assert passed > (0 if operations else 1500 // one_in)
    return f"{passed} cases pass"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path)
    parser.add_argument("part")
    parser.add_argument("--one-in", type=int, default=1)
    parser.add_argument("--operation", action="append", default=[])
    arguments, start = parser.parse_args(), time.monotonic()
    site, part = arguments.site, arguments.part
    if part == "tint":
        said = [tint(site, arguments.one_in)]
    elif part == "api":
        said = [api(site)]
    elif part == "page":
        browsers = {
            "": "with subgroups",
            WITHOUT_SUBGROUPS: "without subgroups",
            WITHOUT_WEBGPU: "CPU",
        }
        said = [example(site, script, device) for script, device in browsers.items()]
    else:
        said = [conformance(site, part, arguments.one_in, arguments.operation)]
    print(f"{part}, in {time.monotonic() - start:.0f} s:", *said, sep="\n  ")


if __name__ == "__main__":
    main()
