"""From a trained network to an ONNX file with 8-bit layers, which run about twice as fast."""

import logging
from pathlib import Path

import onnx
import torch
from onnxruntime import quantization
from torch import Tensor, nn

from tracker.imaging.points import Floats

# Clipping so few of a layer's values leaves finer steps for all the rest.
_KEPT_PERCENT = 99.999


def export(
    network: nn.Module,
    examples: Tensor,
    path: Path,
    batch: int = 1,
    free_axes: tuple[int, ...] = (),
) -> None:
    """`examples` are inputs from training, which tell the range of each layer's values."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    network.to(memory_format=torch.contiguous_format).eval()
    examples = examples.contiguous()
    program = torch.onnx.export(
        network,
        (examples[:batch],),
        input_names=["image"],
        output_names=["answer"],
        dynamic_shapes=(dict.fromkeys(free_axes, torch.export.Dim.DYNAMIC),),
        opset_version=18,
        verbose=False,
    )
    assert program is not None
    quantise(program.model_proto, torch.unflatten(examples, 0, (-1, batch)).numpy(), path)


def quantise(model: onnx.ModelProto, batches: Floats, path: Path) -> None:
    """The first layer, with one channel, is quicker in floats, and the last must be exact."""
    layers = [node for node in model.graph.node if node.op_type in ("Conv", "Gemm")]
    nodes = list(model.graph.node)
    inner = nodes[nodes.index(layers[1]) : nodes.index(layers[-1])]
    quantization.quantize_static(
        model,
        path,
        _Batches(batches),
        quantization.QuantFormat.QOperator,
        nodes_to_quantize=[node.name for node in inner if node.op_type != "LeakyRelu"],
        per_channel=True,
        # With weights of 7 bits no sum overflows on any processor, so all give the same answer.
        reduce_range=True,
        activation_type=quantization.QuantType.QUInt8,
        weight_type=quantization.QuantType.QInt8,
        calibrate_method=quantization.CalibrationMethod.Percentile,
        extra_options={"CalibPercentile": _KEPT_PERCENT},
    )
    onnx.save(_without_notes(onnx.load(path)), path)


class _Batches:
    def __init__(self, batches: Floats) -> None:
        self._rest = iter(batches)

    def get_next(self) -> dict[str, Floats] | None:
        return next(({"image": batch} for batch in self._rest), None)


def _without_notes(model: onnx.ModelProto) -> onnx.ModelProto:
    """The exporter notes stack traces, with the trainer's file paths, on every part."""
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        del part.metadata_props[:]
    del graph.value_info[:]
    return model
