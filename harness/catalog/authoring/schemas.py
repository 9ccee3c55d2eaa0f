"""JSON Schemas of the workload formats, for editors."""

import json

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core.core_schema import StringSchema

from harness.catalog.loading import SCHEMAS


class _AsEditorsReadYaml(GenerateJsonSchema):
    def str_schema(self, schema: StringSchema) -> JsonSchemaValue:
        """We read `5432` and `true` as text, and an editor does not."""
        return {**super().str_schema(schema), "type": ["string", "number", "boolean"]}


def schema_files() -> dict[str, str]:
    files = {}
    for name, model in SCHEMAS.items():
        schema = {
            "$schema": _AsEditorsReadYaml.schema_dialect,
            **model.model_json_schema(schema_generator=_AsEditorsReadYaml),
        }
        files[f"{name.removeprefix('powercontext.').replace('/', '-')}.schema.json"] = (
            json.dumps(schema, indent=2) + "\n"
        )
    return files
