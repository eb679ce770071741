"""The strings in a Gemini request. Each is counted alone, and nothing is added for structure."""

from __future__ import annotations

from typing import Any

from google.genai import _transformers, types

# Schema keywords, in the SDK's spelling and JSON Schema's.
_NOT_TEXT = {"type", "property_ordering", "propertyOrdering", "$schema"}
_NAMED_SCHEMAS = {
    "properties",
    "patternProperties",
    "dependentSchemas",
    "defs",
    "$defs",
    "definitions",
}
_SCHEMAS = {
    "items",
    "prefixItems",
    "additionalItems",
    "unevaluatedItems",
    "contains",
    "additional_properties",
    "additionalProperties",
    "unevaluatedProperties",
    "propertyNames",
    "any_of",
    "anyOf",
    "oneOf",
    "allOf",
    "not",
    "if",
    "then",
    "else",
}

_PLAIN_KEYS = ({"role", "parts"}, {"parts"})


def as_contents(contents: Any) -> list[types.Content]:
    """The SDK's own reading of its many input forms, so that we accept exactly the same."""
    return _transformers.t_contents(contents)


def add_contents(contents: Any, found: list[str]) -> None:
    """Takes any input form. The two commonest skip the SDK's slow conversion."""
    if not isinstance(contents, list) or not contents:
        for content in as_contents(contents):
            add_content(content, found)
        return
    for item in contents:
        if isinstance(item, types.Content):
            add_content(item, found)
        elif _is_text_turn(item):
            found += [part["text"] for part in item["parts"]]
        else:
            for content in as_contents([item]):
                add_content(content, found)


def _is_text_turn(item: Any) -> bool:
    if type(item) is not dict or item.keys() not in _PLAIN_KEYS or type(item["parts"]) is not list:
        return False
    for part in item["parts"]:
        if type(part) is not dict or len(part) != 1 or type(part.get("text")) is not str:
            return False
    return type(item.get("role", "")) is str


def add_content(content: types.Content, found: list[str]) -> None:
    for part in content.parts or ():
        _refuse_media(part)
        if (call := part.function_call) is not None:
            _add_value([call.name or None, call.args], found)
        if (response := part.function_response) is not None:
            for attachment in response.parts or ():
                _refuse_media(attachment)
            _add_value([response.name or None, response.response], found)
        if part.text is not None:
            found.append(part.text)
        if part.executable_code is not None:
            _add_value(part.executable_code.code, found)
        if part.code_execution_result is not None:
            _add_value(part.code_execution_result.output, found)
        if part.tool_call is not None:
            _add_value(part.tool_call.args, found)
        if part.tool_response is not None:
            _add_value(part.tool_response.response, found)


def _refuse_media(part: Any) -> None:
    if part.inline_data is not None or part.file_data is not None:
        raise ValueError(
            "LocalTokenizers do not support non-text content types. Count images, audio, video "
            "and files with the API: client.models.count_tokens(...)."
        )


def add_config(config: types.CountTokensConfig, found: list[str]) -> None:
    for tool in config.tools or ():
        for function in tool.function_declarations or ():
            _add_value([function.name, function.description], found)
            _add_schema([function.parameters, function.parameters_json_schema], found)
            _add_schema([function.response, function.response_json_schema], found)
    if generation := config.generation_config:
        _add_schema([generation.response_schema, generation.response_json_schema], found)
    if config.system_instruction:
        add_contents([config.system_instruction], found)


def _add_schema(schema: Any, found: list[str]) -> None:
    """Names and string values count. Keywords and types are structure, and do not."""
    if isinstance(schema, list | tuple):
        for item in schema:
            _add_schema(item, found)
    elif isinstance(schema, types.Schema | dict):
        for keyword, value in (schema if isinstance(schema, dict) else vars(schema)).items():
            if value is None or keyword in _NOT_TEXT:
                continue
            if keyword in _NAMED_SCHEMAS and isinstance(value, dict):
                found += value
                _add_schema(list(value.values()), found)
            elif keyword in _SCHEMAS:
                _add_schema(value, found)
            else:
                _add_value(value, found)
    elif schema is not None and not isinstance(schema, bool):
        raise TypeError(
            f"a schema must be a types.Schema or a dict, not {type(schema).__name__}; "
            "for a Pydantic model, pass its model_json_schema()"
        )


def _add_value(value: Any, found: list[str]) -> None:
    if isinstance(value, str):
        found.append(value)
    elif isinstance(value, dict):
        found += [key for key in value if isinstance(key, str)]
        for item in value.values():
            _add_value(item, found)
    elif isinstance(value, list | tuple):
        for item in value:
            _add_value(item, found)
