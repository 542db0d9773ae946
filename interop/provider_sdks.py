"""Holds exported tools against the providers' own Python SDKs, offline."""

import copy
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import anthropic
from google.genai import types as gemini
from openai.lib._pydantic import _ensure_strict_json_schema
from openai.types.chat import ChatCompletionFunctionToolParam
from openai.types.responses import FunctionTool
from pydantic import TypeAdapter

Json = dict[str, Any]
NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")


def subschemas(schema: Json) -> Iterator[Json]:
    yield schema
    named = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
    items = [schema["items"]] if "items" in schema else []
    for inner in [*named, *items, *schema.get("anyOf", []), *schema.get("allOf", [])]:
        yield from subschemas(inner)


def check_portable(name: str, schema: Json) -> None:
    assert NAME.fullmatch(name), name
    assert schema["type"] == "object" and "properties" in schema, name
    assert not schema.keys() & {"oneOf", "anyOf", "allOf", "not", "$schema"}, name


def check_openai(function: Json) -> bool:
    schema = function["parameters"]
    check_portable(function["name"], schema)
    if function["strict"]:
        root = copy.deepcopy(schema)
        assert _ensure_strict_json_schema(root, path=(), root=root) == schema, function
    return bool(function["strict"])


def check_openai_chat(tool: Json) -> bool:
    assert (
        dict(TypeAdapter(ChatCompletionFunctionToolParam).validate_python(tool)) == tool
    )
    return check_openai(tool["function"])


def check_openai_responses(tool: Json) -> bool:
    assert not FunctionTool.model_validate(tool).model_extra, tool
    return check_openai(tool)


def check_anthropic(tool: Json) -> bool:
    assert tool.keys() <= anthropic.types.ToolParam.__annotations__.keys(), tool
    check_portable(tool["name"], tool["input_schema"])
    if not tool.get("strict"):
        return False
    # The SDK also moves into the description some keywords that the API takes.
    ours = copy.deepcopy(tool["input_schema"])
    for schema in subschemas(ours):
        schema.pop("pattern", None)
        schema.pop("default", None)
    theirs = anthropic.transform_schema(copy.deepcopy(ours))
    for schema in [*subschemas(ours), *subschemas(theirs)]:
        if schema.keys() & {"enum", "const"}:
            schema.pop("type", None)
    assert theirs == ours, (ours, theirs)
    return True


def check_gemini(tool: Json) -> bool:
    for declared in gemini.Tool.model_validate(tool).function_declarations or []:
        check_portable(declared.name or "", declared.parameters_json_schema or {})
    return False


CHECKS = {
    "openai": check_openai_chat,
    "openai-responses": check_openai_responses,
    "anthropic": check_anthropic,
    "gemini": check_gemini,
}


def main(folder: Path) -> None:
    for dialect, check in CHECKS.items():
        files = sorted(folder.glob(f"*.{dialect}.*json"))
        strict = [
            check(tool) for file in files for tool in json.loads(file.read_text())
        ]
        assert strict and (any(strict) or dialect == "gemini"), dialect
        print(f"{dialect}: {len(strict)} definitions accepted, {sum(strict)} strict")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
