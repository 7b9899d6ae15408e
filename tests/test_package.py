import os
import shutil
import subprocess
import sys


def build(kind, source, out):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", kind, "-d", out], cwd=source, check=True)
    (archive,) = out.iterdir()
    shutil.unpack_archive(archive, out / "unpacked", "zip" if kind == "wheel" else None)
    return out / "unpacked"


def files_in(package):
    found = [file for file in package.rglob("*") if file.is_file() and "__pycache__" not in file.parts]
    return {file.relative_to(package) for file in found}


def test_a_wheel_from_the_source_package_is_whole_and_needs_no_checkout(root, tmp_path):
    (source,) = build("sdist", root, tmp_path / "sdist").iterdir()
    installed = build("wheel", source, tmp_path / "wheel")
    assert files_in(installed / "planfit") == files_in(root / "src/planfit")
    script = f"""
import planfit
assert planfit.__file__.startswith({str(installed)!r})
planfit.save_tower_tasks(planfit.design_tower_tasks("shallice"), "tasks")
planfit.init_experiment("tower", "lab", tasks="tasks")
planfit.write_jspsych_plugins("lab", "site")
planfit.write_examples("examples")
planfit.read_levels("examples/levels.txt")
"""
    subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(installed)}, check=True
    )
    assert "63-66" in (tmp_path / "site/tasks.js").read_text("utf-8")
