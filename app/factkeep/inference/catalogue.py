"""Finds a model's files: in a local folder, in the download cache, or on the model hub."""

import contextlib
import hashlib
import sys
from pathlib import Path
from typing import NamedTuple

from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache

from factkeep.errors import StartupError
from factkeep.settings import Settings

RULES_ONLY = "none"
FILES = ("config.json", "tokenizer.json", "model.safetensors")


class Published(NamedTuple):
    repository: str
    megabytes: int
    # Of its last layer. It knows a published model also in a folder of the operator's.
    fingerprint: str = ""


# All three are under the MIT licence.
MODELS = {
    "english": Published("MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli", 380, "34eeb5fcf86985f8"),
    "multilingual": Published("MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7", 580, "55720c4f8584f156"),
    "large": Published("MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli", 880, "3bb5c9a02a6170eb"),
}
# Both are under Apache-2.0. The English one has 8-bit weights.
EMBEDDING_MODELS = {
    "english": Published("Xenova/all-MiniLM-L6-v2", 23),
    "multilingual": Published("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", 480),
}
_EMBEDDING_FILES = {
    "english": ("onnx/model_quantized.onnx", "tokenizer.json"),
    "multilingual": ("model.safetensors", "tokenizer.json", "config.json"),
}
_GRAPHS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx", "model.safetensors")


def fetch(model: str) -> dict[str, Path]:
    """The path of each file, downloaded first if need be."""
    if model not in MODELS:
        files = {name: Path(model).expanduser() / name for name in FILES}
        if missing := [name for name, path in files.items() if not path.is_file()]:
            raise StartupError(
                f"--model must be one of {', '.join((*MODELS, RULES_ONLY))}, or a folder with the model's files. "
                f"{model!r} has no {', '.join(missing)}."
            )
        return files
    repository = MODELS[model].repository
    if cached := _cached(repository, FILES):
        return cached
    try:
        files = _download("entailment", MODELS[model], FILES)
    except Exception as error:  # The hub's client lets the errors of several libraries through.
        raise StartupError(
            f"Could not download {repository} from the model hub ({type(error).__name__}). There are two ways out:\n"
            f"  Copy {', '.join(FILES)} from https://huggingface.co/{repository}\n"
            "    into a folder, and start with --model FOLDER (or FACTKEEP_MODEL=FOLDER).\n"
            "  Run on rules alone with --model none (or FACTKEEP_MODEL=none). Amounts, dates and handles are\n"
            "    still checked; a reply that needed the model is recorded as unchecked."
        ) from error
    # The hub is within reach now, which it may not be when a project first needs this.
    with contextlib.suppress(StartupError):
        fetch_embedding(_embedding_for(model))
    return files


def name_of(last_layer: bytes) -> str | None:
    fingerprint = hashlib.sha256(last_layer).hexdigest()[:16]
    return next((name for name, each in MODELS.items() if each.fingerprint == fingerprint), None)


def embedding_model(settings: Settings) -> str | None:
    """The name or folder of the one to use, if any. Nothing is downloaded, but a folder must hold the files."""
    model = settings.embedding_model or _embedding_for(settings.model)
    if model not in (RULES_ONLY, *EMBEDDING_MODELS):
        fetch_embedding(model)
    return None if model == RULES_ONLY else model


def _embedding_for(model: str) -> str:
    return model if model in (RULES_ONLY, *EMBEDDING_MODELS) else "english"


def fetch_embedding(model: str) -> tuple[Path, Path]:
    """The graph and the tokenizer, downloaded first if need be."""
    if model not in EMBEDDING_MODELS:
        folder = Path(model).expanduser()
        graph = next((folder / name for name in _GRAPHS if (folder / name).is_file()), None)
        if graph is None or not (folder / "tokenizer.json").is_file():
            raise StartupError(
                f"FACTKEEP_EMBEDDING_MODEL must be {', '.join(EMBEDDING_MODELS)}, {RULES_ONLY}, or a folder with "
                f"tokenizer.json and one of {', '.join(_GRAPHS)}. {model!r} is none of these."
            )
        return graph, folder / "tokenizer.json"
    published, names = EMBEDDING_MODELS[model], _EMBEDDING_FILES[model]
    try:
        files = _cached(published.repository, names) or _download("embedding", published, names)
    except Exception as error:
        raise StartupError(
            f"Could not download {published.repository} ({type(error).__name__}), so search goes by words alone. Copy "
            f"{' and '.join(names)} from https://huggingface.co/{published.repository} into a folder and "
            f"set FACTKEEP_EMBEDDING_MODEL to it, or set that to {RULES_ONLY}."
        ) from error
    return files[names[0]], files[names[1]]


def _cached(repository: str, names: tuple[str, ...]) -> dict[str, Path] | None:
    found = {name: path for name in names if isinstance(path := try_to_load_from_cache(repository, name), str)}
    return {name: Path(path) for name, path in found.items()} if len(found) == len(names) else None


def _download(kind: str, published: Published, names: tuple[str, ...]) -> dict[str, Path]:
    repository, megabytes, _ = published
    print(f"Downloading the {kind} model {repository} ({megabytes} MB), once.", file=sys.stderr)
    constants.HF_HUB_DISABLE_TELEMETRY = True
    # The download retries for half a minute before it admits that there is no route; this asks once.
    get_hf_file_metadata(hf_hub_url(repository, names[0]))
    return {name: Path(hf_hub_download(repository, name)) for name in names}
