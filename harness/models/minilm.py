"""A small real embedding model, all-MiniLM-L6-v2, run in this process. It is downloaded once, into the cache."""

from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from harness.config import Config, no_calls_home
from harness.errors import SetupError
from harness.plumbing.cache import Announce, cached

NAME = "all-MiniLM-L6-v2"
DIMENSIONS = 384
_REPOSITORY, _REVISION = f"Xenova/{NAME}", "751bff37182d3f1213fa05d7196b954e230abad9"
_TOKENIZER, _WEIGHTS = "tokenizer.json", "onnx/model.onnx"
_MAX_TOKENS = 256  # as sentence-transformers runs it


def require_extra() -> None:
    if missing := [name for name in ("huggingface_hub", "onnxruntime", "tokenizers") if not find_spec(name)]:
        raise SetupError(
            f"Local embeddings need {', '.join(missing)}. "
            "Install powercontext-harness[local-embeddings], or use scripted embeddings."
        )


def load(config: Config, announce: Announce) -> Callable[[str], list[float]]:
    """The function that embeds a text."""
    require_extra()
    return _load(
        cached(config, "embedding-models", _REVISION, f"a copy of {NAME} from Hugging Face", _download, announce)
    )


def _download(folder: Path) -> None:
    with no_calls_home():
        from huggingface_hub import hf_hub_download

    for file in (_TOKENIZER, _WEIGHTS):
        try:
            hf_hub_download(_REPOSITORY, file, revision=_REVISION, local_dir=folder, token=False)
        except Exception as error:  # the hub raises its own errors, and those of its HTTP client
            raise SetupError(f"Could not download {file} of {_REPOSITORY} from Hugging Face: {error}") from error


@cache
def _load(folder: Path) -> Callable[[str], list[float]]:
    import numpy as np
    from tokenizers import Tokenizer

    with no_calls_home():  # onnxruntime reads its switch when it initializes, which may be with its first session
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # runs share the cores already
        model = onnxruntime.InferenceSession(folder / _WEIGHTS, options, providers=["CPUExecutionProvider"])
    tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER))
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MAX_TOKENS)

    def embed(text: str) -> list[float]:
        ids = np.array([tokenizer.encode(text).ids])
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = model.run(None, inputs)[0][0].mean(axis=0)
        return [float(value) for value in mean / np.linalg.norm(mean)]

    return embed
