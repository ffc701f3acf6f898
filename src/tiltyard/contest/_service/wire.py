"""The protocol's messages. Keys are read in any case, and unknown ones are ignored."""

import json
import uuid
from collections.abc import Sequence
from functools import cache
from typing import Annotated, Any, Self, TypeVar

import numpy as np
import pydantic
from pydantic import Field
from pydantic.alias_generators import to_pascal

from tiltyard.core._errors import InputError
from tiltyard.core._json import parse_json

BUSY = 888
BYE_ID = -1  # of the team and the individual that fill a bye
# Keys of IndividualPerformanceData. The second is ours, and says why an individual forfeited.
NODE_COUNTS, FORFEIT_CAUSE = "NodeCallFrequencyCount", "Error"
# Ours: the checksum of the generation that a Web API means. As a header, it leaves the body as is.
GENERATION_HEADER = "Tiltyard-Generation"

MAX_BODY_BYTES = 16 * 2**20
MAX_MATCHES_BYTES = 128 * 2**20  # only a Communicator's requests carry trees
MAX_INDIVIDUALS = 10_000
MAX_TOTAL_NODES = 1_000_000
MAX_INSTANCES = 256
MAX_MATCHES = 10_000  # in one request
MAX_SEATS = 32  # teams in a match, and individuals in a team

_MAX_LISTED_ERRORS = 5
_FLOAT32_MAX = float(np.finfo(np.float32).max)
# These hold a game's or a rating system's names, which keep their case everywhere.
_DICTIONARIES = {"IndividualValues", "AdditionalValues", "IndividualPerformanceData"}

Item = TypeVar("Item")
Items = Annotated[list[Item], Field(fail_fast=True)]
_TEXT = pydantic.StringConstraints(strip_whitespace=True, min_length=1, max_length=4096)
Text = Annotated[str, _TEXT]
Number = Annotated[float, Field(ge=-_FLOAT32_MAX, le=_FLOAT32_MAX, allow_inf_nan=False)]
Whole = Annotated[int, Field(ge=-(2**31), lt=2**31)]
Instances = Annotated[Items[Text], Field(min_length=1, max_length=MAX_INSTANCES)]


def parse_body(body: bytes) -> Any:
    try:
        text = body.decode(json.detect_encoding(body))
    except UnicodeDecodeError:
        raise InputError("the body is not text. Send JSON in UTF-8.") from None
    return parse_json(text, None)


def _spell(name: str) -> str:
    if name == "match_id":
        return "MatchId"  # though replies have TeamID and IndividualID
    capitals = {"id": "ID", "ids": "IDs", "uri": "URI", "uris": "URIs"}
    return "".join(capitals.get(word) or to_pascal(word) for word in name.split("_"))


class Message(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(
        alias_generator=_spell, populate_by_name=True, frozen=True, defer_build=True
    )

    @classmethod
    def read(cls, data: Any) -> Self:
        try:
            return cls.model_validate(data)
        except pydantic.ValidationError as error:
            found = error.errors(include_input=False)[:_MAX_LISTED_ERRORS]
            raise InputError(*map(_describe, found)) from None

    def written(self) -> dict[str, Any]:
        return self.model_dump(by_alias=True)

    @pydantic.model_validator(mode="before")
    @classmethod
    def _ignore_case(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        keys = _keys_by_lower_case(cls)
        return {keys.get(key.lower(), key): value for key, value in data.items()}


@cache
def _keys_by_lower_case(message: type[Message]) -> dict[str, str]:
    return {key.lower(): key for key in map(_spell, message.model_fields)}


def _describe(error: Any) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step[:80]}" for step in error["loc"])
    place = "".join(steps).lstrip(".") or "The body"
    match error["type"]:
        case "missing":
            return f"{place} is missing."
        case "model_type":
            return f"{place} must be a JSON object."
        case "too_short" | "string_too_short":
            return f"{place} is empty."
        case "too_long":
            return f"{place} is over the limit of {error['ctx']['max_length']:,} entries."
    return f"{place}: {error['msg']}."


class Fitness(Message):
    """An individual's result in a Communicator's reply, or the rating that it carries over."""

    individual_id: Whole = 0
    value: Number = 0.0
    individual_values: dict[str, Number] | None = Field(default_factory=dict)
    additional_values: dict[str, Number] | None = None
    individual_performance_data: dict[str, Any] | None = None


Carried = Annotated[Items[Fitness], Field(min_length=1, max_length=MAX_INDIVIDUALS)]


class GenerationRequest(Message):
    """From EARS to the Web API."""

    coordinator_uri: Text
    eval_env_instance_uris: Instances
    source_file_path: Text
    destination_file_path: Text
    last_eval_individual_fitnesses: Carried | None = None


class EvaluationRequest(Message):
    """From the Web API to the Coordinator."""

    eval_env_instances: Instances
    eval_range_start: Whole | None = None
    eval_range_end: Whole | None = None
    last_eval_individual_fitnesses: Carried | None = None


class MatchSummary(Message):
    opponents_ids: Items[Whole] | None = None
    match_name: str | None = None
    value: Number = 0.0
    individual_values: dict[str, Number] | None = None
    individual_performance_data: dict[str, Any] | None = None


class FinalFitness(Message):
    individual_id: Whole
    value: Number
    individual_match_results: Items[MatchSummary] | None = None
    avg_match_result: MatchSummary | None = None
    additional_values: dict[str, Number] | None = None


class EvaluationReply(Message):
    individual_fitnesses: Items[FinalFitness]


class TeamEntry(Message):
    team_id: Whole
    individuals: Annotated[Items[Any], Field(max_length=MAX_SEATS)] | None = None


class MatchEntry(Message):
    match_id: Whole
    teams: Annotated[Items[TeamEntry], Field(min_length=1, max_length=MAX_SEATS)]
    seed: int | None = None  # ours: GIANT starts every match from the configuration's


class MatchesRequest(Message):
    """From the Coordinator to a Communicator, without its typed notation."""

    matches: Annotated[Items[MatchEntry], Field(max_length=MAX_MATCHES)]


class TeamFitness(Message):
    team_id: Whole
    individual_fitness: Items[Fitness]


class MatchFitness(Message):
    match_id: Whole
    match_name: str | None = None
    is_dummy: bool = False
    team_fitnesses: Items[TeamFitness]


class MatchesReply(Message):
    match_fitnesses: Items[MatchFitness]


def for_ears(data: Any, *, keep_case: bool = False) -> Any:
    """Respell a written message as the Web API answers: camelCase keys and float32 numbers."""
    if isinstance(data, dict):
        return {
            key if keep_case else key[0].lower() + key[1:]: for_ears(
                value, keep_case=keep_case or key in _DICTIONARIES
            )
            for key, value in data.items()
        }
    if isinstance(data, list):
        return [for_ears(item, keep_case=keep_case) for item in data]
    return float(str(np.float32(data))) if isinstance(data, float) else data


def performance_data(node_counts: Sequence[Sequence[int]], error: str | None) -> dict[str, Any]:
    """Return `IndividualPerformanceData`, from one row of counts or none."""
    data: dict[str, Any] = {NODE_COUNTS: list(node_counts[0])} if node_counts else {}
    return data | {FORFEIT_CAUSE: error} if error else data


def match_name(match_id: int, *identity: Any) -> str:
    """Return a name like GIANT's, with a UUID that is derived and not drawn."""
    return f"{match_id}_{uuid.uuid5(uuid.NAMESPACE_OID, json.dumps([match_id, *identity]))}"
