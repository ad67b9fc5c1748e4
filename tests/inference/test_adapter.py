import hashlib
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import save

from factkeep.errors import StartupError
from factkeep.inference import catalogue
from factkeep.inference.adapter import FOLDER, Adapter, Calibration
from tests.support.server import environment, free_port


def test_an_adapter_adds_its_product_to_a_matrix_and_replaces_the_head(tmp_path):
    parts = {"a.up": [[1], [2]], "a.down": [[3, 4]], "head": [[7, 7]]}
    data = save({name: np.array(rows, np.float16) for name, rows in parts.items()})
    (tmp_path / "mine.safetensors").write_bytes(data)
    (tmp_path / "mine.json").write_text(Calibration(sha256=hashlib.sha256(data).hexdigest()).model_dump_json())
    weight = Adapter("mine", tmp_path).merged(lambda name: np.ones((2, 2), np.float16))
    assert [weight(name).tolist() for name in ("a", "b", "head")] == [[[4, 5], [7, 9]], [[1, 1], [1, 1]], [[7, 7]]]


@pytest.mark.parametrize("name", catalogue.MODELS)
def test_each_published_model_has_its_own_thresholds_in_order(name):
    thresholds = Adapter(name).calibration.thresholds
    assert thresholds != Calibration().thresholds
    for bars in (thresholds.contradicted, thresholds.unsupported):
        assert bars["high"] <= bars["normal"] <= bars["low"]
    assert thresholds.sure >= thresholds.contradicted["normal"]


@pytest.mark.parametrize("name", ["english.json", "english.safetensors"])
@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda path: path.unlink(), "is missing"),
        (lambda path: path.write_bytes(path.read_bytes()[:-9]), "is damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-4] + b"\1\2\3\4"), "is damaged"),
    ],
    ids=["missing", "cut short", "changed"],
)
def test_a_missing_or_damaged_adapter_is_named(tmp_path, name, damage, said):
    shutil.copytree(FOLDER, tmp_path, dirs_exist_ok=True)
    damage(tmp_path / name)
    with pytest.raises(StartupError, match=f"{name} {said}"):
        Adapter("english", tmp_path)


def test_the_server_does_not_start_without_its_adapter(upstream, tmp_path):
    without = f"import factkeep.inference.adapter as a; a.FOLDER = a.Path({str(tmp_path)!r}); import factkeep.__main__"
    flags = ["serve", "--upstream", upstream.url, "--data-dir", str(tmp_path), "--port", str(free_port())]
    ended = subprocess.run(
        [sys.executable, "-c", without, *flags], env=environment(), capture_output=True, text=True, timeout=300
    )
    assert (ended.returncode, "Traceback" in ended.stderr) == (1, False)
    assert "english.json is missing. Install Factkeep again." in ended.stderr


def test_telemetry_is_off_before_the_runtime_loads():
    watch = """
import os, sys
sys.addaudithook(lambda event, given: event == "import" and given[0] == "onnxruntime"
                 and print(os.environ.get("ORT_DISABLE_TELEMETRY")))
import factkeep.main
"""
    variables = os.environ | {"ORT_DISABLE_TELEMETRY": "0"}
    assert subprocess.check_output([sys.executable, "-c", watch], env=variables, text=True).split() == ["1"]
