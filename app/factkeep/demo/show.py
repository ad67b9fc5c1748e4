"""The whole demo: introduction, scenes, and the console left open on the result."""

import contextlib
import threading
import webbrowser
from collections import Counter

import click
from huggingface_hub import try_to_load_from_cache

from factkeep.demo.scenes import play
from factkeep.demo.screen import Screen
from factkeep.demo.stage import Stage, set_stage
from factkeep.errors import FactkeepError
from factkeep.inference import catalogue

_USUAL_MODEL = "english"


def run(screen: Screen, model: str | None, port: int | None, stays: bool, opens_browser: bool) -> list[str]:
    """What did not come out as told."""
    screen.heading("Factkeep demo")
    screen.paragraph(
        "The proxy is real, and every verdict below is its own. The upstream is scripted: no language model writes "
        "these replies, and each is the same with and without Factkeep. The store is temporary."
    )
    model = model or (_USUAL_MODEL if _is_downloaded(_USUAL_MODEL) else catalogue.RULES_ONLY)
    if model == catalogue.RULES_ONLY:
        screen.paragraph(
            f"Checking on rules alone. --model {_USUAL_MODEL} adds the entailment model, downloading it if need be."
        )
    else:
        # Here, where a download can show its progress.
        catalogue.fetch(model)
        screen.paragraph(f"Loading the entailment model ({model})...")
    with set_stage(screen, model, port) as stage:
        play(stage)
        _sum_up(stage)
        if stays:
            _serve(stage, opens_browser)
        return stage.surprises


def _is_downloaded(model: str) -> bool:
    repository = catalogue.MODELS[model].repository
    return all(isinstance(try_to_load_from_cache(repository, name), str) for name in catalogue.FILES)


def _sum_up(stage: Stage) -> None:
    verdicts = Counter(each["verdict"] for each in stage.listed("/exchanges"))
    stage.screen.heading("Result")
    stage.screen.paragraph(
        f"{verdicts.total()} exchanges: {', '.join(f'{n} {name}' for name, n in verdicts.most_common())}."
    )
    if stage.surprises:
        stage.screen.paragraph(f"Outcomes that were NOT AS TOLD, marked above: {len(stage.surprises)}.", "magenta")
    stage.screen.paragraph("To guard your own app: factkeep serve --upstream URL")


def _serve(stage: Stage, opens_browser: bool) -> None:
    address = f"{stage.proxy.url}/console#token={stage.proxy.token}"
    with contextlib.suppress(KeyboardInterrupt):
        stage.screen.heading("Console")
        stage.screen.paragraph("A dispute, a held call and things to verify wait under Review.")
        click.echo(f"  {address}\nCtrl-C stops the demo and deletes its store.")
        if opens_browser:
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        stage.proxy.process.wait()
        raise FactkeepError(f"The demo's proxy stopped. {stage.proxy.last_words()}")
