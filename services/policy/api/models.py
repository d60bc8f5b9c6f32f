"""ModelService: administrators' calls, passed on to a trainer."""

from ...common.callers import Caller, Scope
from ...common.rpc_client import Peer
from ...common.rpc_server import rpc
from ...v1 import model_pb2 as wire
from ...v1.model_pb2_grpc import ModelServiceStub
from ..state.writer import Writer

_admin = rpc(Scope.ADMIN, max_bytes=256)


class ModelApi:
    """The trainer acts outside policy's transaction, so a request is audited first, and none can go unrecorded."""

    def __init__(self, writer: Writer, trainer: Peer) -> None:
        self._write = writer.write
        self._call = trainer.call
        self._stub = ModelServiceStub(trainer.channel)

    @_admin
    async def start_training(self, request: wire.StartTrainingRequest, caller: Caller) -> wire.StartTrainingResponse:
        async with self._write(caller.id) as write:
            accepted = str(request.accept_disputed).lower()
            write.audit("request_training", network=request.network, accept_disputed=accepted)
        return await self._call(self._stub.StartTraining, request)

    @_admin
    async def get_training_run(
        self, request: wire.GetTrainingRunRequest, caller: Caller
    ) -> wire.GetTrainingRunResponse:
        return await self._call(self._stub.GetTrainingRun, request)

    @_admin
    async def list_models(self, request: wire.ListModelsRequest, caller: Caller) -> wire.ListModelsResponse:
        return await self._call(self._stub.ListModels, request)

    @_admin
    async def get_model(self, request: wire.GetModelRequest, caller: Caller) -> wire.GetModelResponse:
        return await self._call(self._stub.GetModel, request)

    @_admin
    async def roll_back_model(self, request: wire.RollBackModelRequest, caller: Caller) -> wire.RollBackModelResponse:
        async with self._write(caller.id) as write:
            write.audit("request_rollback", version=request.version)
        return await self._call(self._stub.RollBackModel, request)
