"""The Web API: it stores the generation that EARS names, and has a Coordinator rank it."""

import asyncio
import threading
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from tiltyard.contest._service import wire
from tiltyard.contest._service.client import Address, CallError, Client
from tiltyard.contest._service.coordinator import Coordinator
from tiltyard.contest._service.generations import GenerationFiles
from tiltyard.contest._service.http import HttpError
from tiltyard.contest._service.wire import EvaluationReply, EvaluationRequest
from tiltyard.core._errors import InputError

ROUTE = "api/JsonToSoParser"

_DOTNET_STATUSES = {status.value: status.name.title().replace("_", "") for status in HTTPStatus}


class WebApi:
    def __init__(
        self, generations: GenerationFiles, client: Client, local: Mapping[Address, Coordinator]
    ) -> None:
        """`local` has the Coordinator of this process, under each of its addresses."""
        self._generations, self._client, self._local = generations, client, local
        self._turn = threading.Lock()

    def answer(self, data: Any) -> Any:
        request = wire.GenerationRequest.read(data)
        url = self._client.allowed.check(request.coordinator_uri)
        for instance in request.eval_env_instance_uris:
            self._client.allowed.check(instance)
        destination = self._generations.root.find(request.destination_file_path)
        individuals = self._generations.read_file(request.source_file_path)
        carried = request.last_eval_individual_fitnesses
        if carried and len(carried) < len(individuals):
            raise InputError(
                f"LastEvalIndividualFitnesses has {len(carried):,} entries for "
                f"{len(individuals):,} trees. Give one for each, or leave it out."
            )
        onward = EvaluationRequest(
            eval_env_instances=request.eval_env_instance_uris,
            eval_range_start=0,
            eval_range_end=len(individuals),
            last_eval_individual_fitnesses=carried,
        )
        # One at a time: another process's Coordinator finds the trees in the folder.
        with self._turn:
            if coordinator := self._local.get(Address.of(url)):
                play = coordinator.prepare(onward, dict(enumerate(individuals)))
                self._generations.write(destination, individuals)
                reply = play()
            else:
                self._generations.write(destination, individuals)
                reply = self._call(str(url), onward, self._generations.checksum(destination))
        return {
            "status": "Success",
            "message": "JSON parsing was successful.",
            "object": wire.for_ears(reply.written()),
        }

    def _call(self, address: str, request: EvaluationRequest, checksum: str) -> EvaluationReply:
        call = self._client.post(address, request.written(), {wire.GENERATION_HEADER: checksum})
        try:
            reply = EvaluationReply.read(asyncio.run(call))
        except CallError as error:
            status = _DOTNET_STATUSES.get(error.status or 0, error.status)
            headline = f"Request failed with status code: {status}" if status else "Request failed."
            raise HttpError(headline, f"The Coordinator at {address} {error}") from None
        except InputError as error:
            cause = f"The Coordinator at {address} sent a reply that cannot be read: {error}"
            raise HttpError("Request failed.", cause) from None
        ranked = sorted(reply.individual_fitnesses, key=lambda fitness: fitness.individual_id)
        if [fitness.individual_id for fitness in ranked] != [*range(request.eval_range_end or 0)]:
            raise HttpError(
                "Request failed.",
                f"The Coordinator at {address} ranked other individuals than those sent. "
                "Make its folder and DestinationFilePath the same.",
            )
        return EvaluationReply(individual_fitnesses=ranked)
