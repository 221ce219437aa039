# SPDX-License-Identifier: GPL-2.0
"""Drives headless Chromium by its DevTools protocol, through two pipes."""

import base64
import json
import os
import subprocess
from pathlib import Path


class Chromium:
    def __init__(self):
        # It takes commands on descriptor 3, and answers on 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 < /dev/null > /dev/null', "sh",
             "chromium", "--headless", "--remote-debugging-pipe",
             "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
             "--disable-background-networking", "--disable-component-update",
             "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND",
             "--no-first-run", "--window-size=1300,900",
             "--user-data-dir=" + os.path.abspath("chromium"), "about:blank"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL)
        self.unread, self.events, self.session = b"", [], {}
        page = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **page)
        for domain in "Page", "Runtime", "Network":
            self.call(domain + ".enable")

    def close(self):
        self.session = {}
        self.send("Browser.close")
        self.process.communicate()

    def send(self, method, **params):
        self.process.stdin.write(json.dumps(
            {"id": 1, "method": method, "params": params, **self.session}
        ).encode() + b"\0")
        self.process.stdin.flush()

    def receive(self):
        while b"\0" not in self.unread:
            more = self.process.stdout.read1()
            assert more, "Chromium has exited"
            self.unread += more
        message, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method, **params):
        self.send(method, **params)
        while "id" not in (message := self.receive()):
            pass
        assert "result" in message, message
        return message["result"]

    def seen(self, method):
        return [event["params"] for event in self.events
                if event.get("method") == method]

    def open(self, path, scripts=True, query=""):
        self.call("Emulation.setScriptExecutionDisabled", value=not scripts)
        self.call("Page.setLifecycleEventsEnabled", enabled=True)
        self.events = []
        loader = self.call("Page.navigate",
                           url=Path(path).resolve().as_uri() + query)
        while not any(event["name"] == "load" and
                      event["loaderId"] == loader["loaderId"]
                      for event in self.seen("Page.lifecycleEvent")):
            self.receive()

    def evaluate(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression,
                           returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def mouse(self, x, y, click=False):
        self.call("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)
        for kind in ["mousePressed", "mouseReleased"] * click:
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y,
                      button="left", clickCount=1)

    def press(self, key, ctrl=False):
        self.call("Input.dispatchKeyEvent", type="rawKeyDown", key=key,
                  modifiers=2 * ctrl)

    def screenshot(self, path):
        picture = self.call("Page.captureScreenshot")["data"]
        Path(path).write_bytes(base64.b64decode(picture))
