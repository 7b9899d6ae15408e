"""The way from a recruiting platform to the study and back, directly and through the proxies of the docs."""

import re
import socket
import ssl
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from experiment_load import Server
from lab import COMPLETION, TOWER, TOWER_MOVES, write_experiment
from players import finish_small, play, press

import planfit

PROLIFIC_ID = "5f8d0d55b54764421b7156c3"


class Platform(BaseHTTPRequestHandler):
    """Stands in for Prolific: /start sends a person to the study with their ids, and /complete takes them back."""

    def do_GET(self):
        self.server.visits.append((self.path, self.headers["referer"]))
        self.send_response(302 if self.path == "/start" else 200)
        self.send_header("location", f"{self.server.study}?PROLIFIC_PID={PROLIFIC_ID}&STUDY_ID=s1&SESSION_ID=x1")
        self.send_header("content-type", "text/plain")
        self.end_headers()
        self.wfile.write(b"Submission received")


@pytest.fixture
def platform():
    with ThreadingHTTPServer(("127.0.0.1", 0), Platform) as server:
        server.visits, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def caddy(snippet, folder, port):
    """Caddy certifies a loopback address itself. The options keep it off other ports and out of the trust store."""
    options = "{\n admin off\n auto_https disable_redirects\n skip_install_trust\n default_bind 127.0.0.1"
    (folder / "Caddyfile").write_text(
        snippet.replace("{", options, 1).replace("study.example.org", f"127.0.0.1:{port}")
    )
    return ["run", "--config", folder / "Caddyfile"], "/"


def nginx(snippet, folder, port):
    certify = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout key.pem -out cert.pem"
    subprocess.run(certify.split(), cwd=folder, check=True, capture_output=True)
    scratch = "".join(f"{name}_temp_path {name};" for name in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {}"
        f"http {{ {scratch} access_log access.log; server {{ listen 127.0.0.1:{port} ssl;"
        f"ssl_certificate cert.pem; ssl_certificate_key key.pem; {snippet} }} }}"
    )
    return ["-p", folder, "-c", "nginx.conf", "-e", "error.log"], "/study/"


@contextmanager
def proxied(proxy, path, server, docs, folder):
    """The study's HTTPS address behind the proxy, which is set up with its snippet from the docs."""
    [snippet] = re.findall(rf"With {proxy.__name__}\b.*\n\n((?:    .*\n)+)", docs, re.IGNORECASE)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    folder.mkdir()
    arguments, prefix = proxy(snippet.replace("127.0.0.1:8000", f"127.0.0.1:{server.port}"), folder, port)
    with (folder / "output.log").open("w") as log:
        process = subprocess.Popen([path, *arguments], env={"HOME": str(folder)}, stdout=log, stderr=log)
    try:
        wait_for_https(port, folder / "output.log")
        yield f"https://127.0.0.1:{port}{prefix}"
    finally:
        process.kill()
        process.wait()


def wait_for_https(port, log):
    for _ in range(300):
        with suppress(OSError):
            return ssl.get_server_certificate(("127.0.0.1", port), timeout=5)
        time.sleep(0.1)
    return pytest.fail(log.read_text())


def go_there_and_back(visit, platform, folder):
    page = visit(f"{platform.url}/start", ignore_https_errors=True)
    page.get_by_text("May we?").wait_for()
    assert page.url.startswith(platform.study) and page.get_by_role("textbox").count() == 0
    press(page, "I agree")
    press(page, "Start")
    play(page, TOWER_MOVES[:2])
    page.goto(f"{platform.url}/start")  # as someone does who has closed the tab
    play(page, TOWER_MOVES[2:])
    finish_small(page)
    page.get_by_role("link", name="Complete the study").click()
    page.get_by_text("Submission received").wait_for()
    assert ("/complete?cc=BACK", None) in platform.visits
    assert planfit.write_approvals(folder, folder / "pay.txt") == [PROLIFIC_ID]
    assert planfit.experiment_status(folder)["solved"].tolist() == [1]


@pytest.fixture
def study(platform, tmp_path):
    with Server(
        write_experiment(tmp_path / "lab", TOWER.replace(COMPLETION, f"{platform.url}/complete?cc=BACK"))
    ) as server:
        platform.study = server.url
        yield server


def test_from_the_platform_and_back(visit, platform, study):
    go_there_and_back(visit, platform, study.folder)


@pytest.mark.parametrize("proxy", [caddy, nginx])
def test_behind_an_https_proxy_that_logs_no_id(proxy, program, visit, platform, study, root, tmp_path):
    docs = (root / "docs/experiments.md").read_text("utf-8")
    with proxied(proxy, program(proxy.__name__), study, docs, tmp_path / "proxy") as platform.study:
        go_there_and_back(visit, platform, study.folder)
        page = visit(f"{platform.url}/start", ignore_https_errors=True)
        study.process.kill()  # a proxy's note of an error tends to quote the address
        study.process.wait()
        assert page.request.get(page.url).status == 502
    assert PROLIFIC_ID not in "".join(file.read_text() for file in (tmp_path / "proxy").glob("*.log"))


@pytest.mark.parametrize(
    ("query", "typed"), [("", "typed-id"), ("?PROLIFIC_PID={{%PROLIFIC_PID%}}", "typed-id"), ("?prolific=1", "")]
)
def test_a_link_without_the_id_asks_for_it(visit, server, query, typed):
    page = visit(server.url + query)
    page.get_by_label("Your link did not include your participant id").fill(f" {typed} ")
    press(page, "I agree")
    page.get_by_role("button", name="Start").wait_for()
    page.reload()
    page.get_by_role("button", name="Start").wait_for()
    person = planfit.experiment_status(server.folder, platform_ids=True).iloc[-1]
    assert (person["PROLIFIC_PID"], person["missing_id"]) == (typed, not typed)


def test_an_open_last_screen_gets_a_link_that_is_added_later(visit, tmp_path):
    with Server(write_experiment(tmp_path, TOWER.replace(COMPLETION, ""))) as server:
        page = visit(server.url)
        press(page, "I agree")
        press(page, "Start")
        play(page, TOWER_MOVES)
        finish_small(page)
        page.get_by_text("Everything is saved").wait_for()
        write_experiment(tmp_path, TOWER)
        server.restart()
        assert page.locator(".code").inner_text() == "TESTCODE"
