"""The docs' own SLURM script, on loopback, with stand-ins for SLURM's commands."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import textwrap
from contextlib import suppress
from http.client import HTTPConnection

import psutil
import pytest

import planfit

STAND_INS = {
    "srun": 'exec "$@" --host 127.0.0.1',  # a real worker listens, with TLS, on all of its node's addresses
    "hostname": "echo 127.0.0.1",
    "dask": f'exec "{sys.executable}" -m dask "$@"',
    "planfit": f'exec "{sys.executable}" -m planfit "$@"',
}


def free_port():
    for port in range(20_000 + os.getpid() % 9_000, 30_000):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise AssertionError("no free port")


@pytest.fixture(scope="module")
def job(root, study_folder, tmp_path_factory, missing):
    """The script with a smaller study, held after its last line while the cluster is still up."""
    if not (shutil.which("bash") and shutil.which("openssl")):
        missing("needs bash and openssl")
    folder, port = tmp_path_factory.mktemp("slurm job"), free_port()
    page = (root / "docs/limits.md").read_text("utf-8")
    script = textwrap.dedent(page[page.index("    #!/bin/bash") :].partition("\n\n")[0])
    script = script.replace("20,40,80 --repeats 50", "4 --repeats 2 --models optimal,no-undo --max-steps 5")
    script += '\necho "finished $? $address"; read -r'
    texts = {f".venv/bin/{name}": f"#!/bin/sh\n{line}\n" for name, line in STAND_INS.items()}
    planfit.write_texts(folder, texts | {".venv/bin/activate": 'PATH="$PWD/.venv/bin:$PATH"', "job.sh": script})
    for name in texts:
        (folder / name).chmod(0o700)
    shutil.copytree(study_folder, folder / "study")
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(
            ["bash", "job.sh"],
            cwd=folder,
            env=os.environ | {"SLURM_JOB_ID": str(port - 20_000)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            start_new_session=True,
        )
    try:
        last = next((line.split() for line in process.stdout if line.startswith("finished")), None)
        assert last and last[1] == "0", (folder / "log").read_text()
        yield folder, last[2], process
        process.communicate("\n", timeout=60)
        assert not list(folder.glob(".dask-keys-*"))
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def test_the_job_itself_gets_its_results(job):
    assert list((job[0] / "recovery").glob("*.csv"))


def test_a_client_without_the_certificate_is_refused(job, cli, study_folder):
    run = cli("compare", study_folder, "--models", "chance", "--scheduler", job[1])
    assert run.status == 2 and "it asks for a certificate, and none is set" in run.err


@pytest.mark.parametrize("mistake", ["no encryption", "another key"])
def test_the_scheduler_itself_refuses_other_clients(job, mistake, cli, study_folder, tmp_path, monkeypatch):
    import dask
    import distributed  # noqa: F401 (its defaults must load before they are changed)

    monkeypatch.setattr("planfit.running.cluster.CONNECT_SECONDS", 2)
    folder, address, _ = job
    if mistake == "no encryption":
        address, tls = address.replace("tls://", "tcp://"), {}
    else:
        new_key = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=planfit -keyout key -out cert"
        subprocess.run(new_key.split(), cwd=tmp_path, check=True, capture_output=True)
        (trusted,) = folder.glob(".dask-keys-*/cert")
        tls = {"ca-file": trusted, "client.cert": tmp_path / "cert", "client.key": tmp_path / "key"}
    with dask.config.set({f"distributed.comm.tls.{name}": str(path) for name, path in tls.items()}):
        run = cli("compare", study_folder, "--models", "chance", "--scheduler", address)
    assert run.status == 2 and "Cannot reach" in run.err and "TLS__CLIENT__CERT" in run.err


def test_the_key_is_private_and_no_page_is_served_without_it(job):
    folder, _, process = job
    (keys,) = folder.glob(".dask-keys-*")
    assert keys.stat().st_mode & 0o077 == 0
    sockets = [
        each for child in psutil.Process(process.pid).children(recursive=True) for each in child.net_connections()
    ]
    listening = [each.laddr for each in sockets if each.status == psutil.CONN_LISTEN]
    assert {address.ip for address in listening} == {"127.0.0.1"}
    answers = set()
    for address in listening:
        for page in ("/health", "/json/identity.json"):
            connection = HTTPConnection(*address, timeout=5)
            with suppress(OSError):  # a port that speaks TLS hangs up
                connection.request("GET", page)
                answers.add(connection.getresponse().status)
            connection.close()
    assert answers == {404}
