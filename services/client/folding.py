"""Folds concurrent checks into the messages of one stream, which costs both ends far less than a call each."""

import asyncio
import itertools
from typing import Any

import grpc

from ..v1.decision_pb2 import CheckStreamRequest
from ..v1.decision_pb2_grpc import DecisionServiceStub
from . import wire
from .connection import AsyncConnection, Call
from .errors import KenwardError
from .values import Decision

# A stream stays with one replica, so it is kept short: load spreads, and a stopping replica is let go.
_STREAM_SECONDS = 2
# With no check over 16 kB, a message stays within the server's limit.
_MOST_CHECKS, _LARGEST_CHECK = 100, 16_384

Waiting = list[tuple[Call[Decision], asyncio.Future[Decision]]]


class Folder:
    def __init__(self, connection: AsyncConnection) -> None:
        self._connection = connection
        self._in_flight = 0
        self._gathered: Waiting = []
        self._outgoing: asyncio.Queue[Waiting | None] | None = None
        self._streams: set[asyncio.Task[None]] = set()

    async def check(self, call: Call[Decision]) -> Decision:
        self._in_flight += 1
        try:
            if (self._in_flight == 1 and self._outgoing is None) or call.request.ByteSize() > _LARGEST_CHECK:
                return await self._connection.make(call)
            loop = asyncio.get_running_loop()
            if not self._gathered:
                loop.call_soon(self._send)
            answer: asyncio.Future[Decision] = loop.create_future()
            self._gathered.append((call, answer))
            return await answer
        finally:
            self._in_flight -= 1

    def _send(self) -> None:
        gathered, self._gathered, loop = self._gathered, [], asyncio.get_running_loop()
        if self._outgoing is None:
            self._outgoing = asyncio.Queue()
            self._streams.add(stream := asyncio.create_task(self._stream(self._outgoing)))
            stream.add_done_callback(self._streams.discard)
        for start in range(0, len(gathered), _MOST_CHECKS):
            self._outgoing.put_nowait(gathered[start : start + _MOST_CHECKS])
        deadline = loop.call_later(self._connection.timeout, _fail, gathered, self._connection.timed_out())

        def drop_deadline(_: object) -> None:
            if all(answer.done() for _, answer in gathered):
                deadline.cancel()

        gathered[-1][1].add_done_callback(drop_deadline)

    async def _stream(self, outgoing: asyncio.Queue[Waiting | None]) -> None:
        connection, numbers = self._connection, itertools.count()
        sent: dict[int, Waiting] = {}

        def retire() -> None:
            if self._outgoing is outgoing:
                self._outgoing = None
                outgoing.put_nowait(None)

        async def requests() -> Any:
            while (waiting := await outgoing.get()) is not None:
                sent[number := next(numbers)] = waiting
                yield CheckStreamRequest(id=number, checks=[call.request for call, _ in waiting])

        timer = asyncio.get_running_loop().call_later(_STREAM_SECONDS, retire)
        failure = KenwardError("unavailable", "Kenward ended the stream without an answer")
        try:
            open_stream = connection.stub(DecisionServiceStub).CheckStream
            async for reply in open_stream(requests(), **connection.options(_STREAM_SECONDS)):
                for (_, answer), result in zip(sent.get(reply.id, ()), reply.results, strict=False):
                    if answer.done():
                        continue
                    if result.HasField("decision"):
                        answer.set_result(wire.read_decision(result.decision))
                    else:
                        answer.set_exception(KenwardError(result.cause, result.message))
                _fail(sent.pop(reply.id, []), failure)
        except (grpc.RpcError, grpc.aio.UsageError) as error:
            failure = connection.explain(error)
        except asyncio.CancelledError as error:  # which is also how gRPC reports that the channel was closed
            failure = connection.explain(error)
            raise
        finally:
            timer.cancel()
            retire()
            unsent = [outgoing.get_nowait() for _ in range(outgoing.qsize())]
            for waiting in (*sent.values(), *filter(None, unsent)):
                _fail(waiting, failure)
            outgoing.put_nowait(None)


def _fail(waiting: Waiting, error: KenwardError) -> None:
    for _, answer in waiting:
        if not answer.done():
            answer.set_exception(error)
