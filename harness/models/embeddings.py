"""The embedding models that the harness serves itself, at an OpenAI-compatible endpoint."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from harness.config import EMBEDDING_MODEL, EMBEDDING_PREFIX, SCRIPTED, Config, Embeddings
from harness.models import minilm
from harness.models.scripted import embedding
from harness.models.scripted.style import AgentStyle
from harness.plumbing.cache import Announce
from harness.plumbing.local_http import Request, Response, json_response


@dataclass(frozen=True)
class EmbeddingModel:
    name: str
    dimensions: int
    embed: Callable[[str], list[float]]

    @property
    def settings(self) -> dict[str, str]:
        """What a server must be told of this model, apart from its address."""
        return {
            EMBEDDING_MODEL: f"openai:{self.name}",
            f"{EMBEDDING_PREFIX}PROFILE_ID": self.name,
            f"{EMBEDDING_PREFIX}DIMENSION": str(self.dimensions),
        }

    def answer(self, request: Request) -> Response:
        texts = json.loads(request.body)["input"]
        data = [{"object": "embedding", "index": n, "embedding": self.embed(text)} for n, text in enumerate(texts)]
        usage = {"prompt_tokens": 0, "total_tokens": 0}
        return json_response({"object": "list", "model": self.name, "data": data, "usage": usage})


def embedding_model(choice: Embeddings, style: AgentStyle, config: Config, announce: Announce) -> EmbeddingModel:
    """Loads the chosen model. The local one is downloaded the first time."""
    if choice == "local":
        return EmbeddingModel(minilm.NAME, minilm.DIMENSIONS, minilm.load(config, announce))
    return EmbeddingModel(SCRIPTED, embedding.DIMENSIONS, lambda text: embedding.embed(style.without_header(text)))
