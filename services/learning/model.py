"""A model, and its file: safetensors, with the manifest as metadata. Nothing in it is ever executed."""

from dataclasses import dataclass

import safetensors.torch
from safetensors import SafetensorError
from torch import nn

from .manifest import METADATA_KEY, Manifest, ModelError, read_manifest
from .networks import NETWORKS, takes_image


@dataclass(frozen=True)
class Model:
    manifest: Manifest
    # On the CPU, in evaluation mode.
    network: nn.Module

    def to_file(self) -> bytes:
        weights = {name: tensor.contiguous() for name, tensor in self.network.state_dict().items()}
        return safetensors.torch.save(weights, {METADATA_KEY: self.manifest.to_json()})


def read_model(file: bytes) -> Model:
    manifest = read_manifest(file)
    if manifest.network not in tuple(NETWORKS) or manifest.schema.image != takes_image(manifest.network):
        raise ModelError("its network is not one that this release has")
    network = NETWORKS[manifest.network](manifest.schema.width, len(manifest.classes) + 1)
    try:
        network.load_state_dict(safetensors.torch.load(file))
    except (SafetensorError, RuntimeError):
        raise ModelError("its weights are damaged, or do not fit its network") from None
    if not all(weights.isfinite().all() for weights in network.state_dict().values()):
        raise ModelError("its weights are not all numbers")
    return Model(manifest, network.eval())
