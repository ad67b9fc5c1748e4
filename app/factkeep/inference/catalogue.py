"""Finds an entailment model's files: in a local folder, in the download cache, or on the model hub."""

import sys
from pathlib import Path
from typing import NamedTuple

from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache

from factkeep.errors import StartupError

RULES_ONLY = "none"
FILES = ("config.json", "tokenizer.json", "model.safetensors")


class Published(NamedTuple):
    repository: str
    megabytes: int


# All three are under the MIT licence.
MODELS = {
    "english": Published("MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli", 380),
    "multilingual": Published("MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7", 580),
    "large": Published("MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli", 880),
}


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
    repository, megabytes = MODELS[model]
    cached = {name: try_to_load_from_cache(repository, name) for name in FILES}
    if all(isinstance(path, str) for path in cached.values()):
        return {name: Path(str(path)) for name, path in cached.items()}
    print(f"Downloading the entailment model {repository} ({megabytes} MB), once.", file=sys.stderr)
    try:
        # The download retries for half a minute before it admits that there is no route; this asks once.
        get_hf_file_metadata(hf_hub_url(repository, FILES[0]))
        return {name: Path(hf_hub_download(repository, name)) for name in FILES}
    except Exception as error:  # The hub's client lets the errors of several libraries through.
        raise StartupError(
            f"Could not download {repository} from the model hub ({type(error).__name__}). There are two ways out:\n"
            f"  Copy {', '.join(FILES)} from https://huggingface.co/{repository}\n"
            "    into a folder, and start with --model FOLDER (or FACTKEEP_MODEL=FOLDER).\n"
            "  Run on rules alone with --model none (or FACTKEEP_MODEL=none). Amounts, dates and handles are\n"
            "    still checked; a reply that needed the model is recorded as unchecked."
        ) from error
