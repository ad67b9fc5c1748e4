"""Rebuilds the adapter and the thresholds: `make adapter`. Run it again to go on from where it stopped."""

import argparse
import asyncio
import hashlib
import shutil
from pathlib import Path

from safetensors.torch import save

from factkeep.inference import adapter, catalogue
from factkeep.inference.adapter import Calibration
from factkeep.verifier.checker import Thresholds
from training import calibrate
from training.recipe import ROUNDS, SHARE_FOR_CALIBRATION
from training.scenes import Embedding
from training.train import train


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("--model", choices=catalogue.MODELS, default="english", help="only english gets an adapter")
    parser.add_argument("--work", type=Path, default=Path(".training"), help="for checkpoints; empty it to start again")
    parser.add_argument("--public", type=Path, help="a folder with the public sets that the model card names")
    parser.add_argument("--rounds", type=int, default=len(ROUNDS))
    parser.add_argument("--after", type=int, default=0, help="go on from the shipped adapter, which had so many rounds")
    parser.add_argument("--into", type=Path, default=adapter.FOLDER, help="where the finished files go")
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    path, raw = given.work / f"{given.model}.json", Calibration()
    if given.model == "english":
        weights = save(train(given.work, given.public, given.rounds, given.after).adapter())
        path.with_suffix(".safetensors").write_bytes(weights)
        raw = Calibration(sha256=hashlib.sha256(weights).hexdigest(), thresholds=Thresholds(is_trained=True))
    path.write_text(raw.model_dump_json())
    embedding, cache = Embedding(), given.work / f"{given.model}-{(raw.sha256 or '')[:12]}.logits"
    cases = list(calibrate.held_out(given.public, embedding, SHARE_FOR_CALIBRATION[given.model]))
    checker = calibrate.Remembering(given.model, given.work, cache, embedding)
    calibration, replies = asyncio.run(calibrate.calibrate(checker, cases))
    path.write_text(calibration.model_dump_json(indent=2) + "\n")
    print(*calibrate.report(replies, calibration.thresholds), sep="\n")
    for made in (path, path.with_suffix(".safetensors")) if raw.sha256 else (path,):
        shutil.copy(made, given.into)


if __name__ == "__main__":
    main()
