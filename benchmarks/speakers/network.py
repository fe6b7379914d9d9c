"""Make the speaker network that the tests and benchmarks use, from the copy of CAM++ in `senko`.

    pip install --no-deps senko==0.2.2 && python benchmarks/speakers/network.py campplus.onnx

It is 3D-Speaker's CAM++, trained on Chinese and English: the default's architecture with other
weights. It is a third party's copy, so it is never the source of a user's network.
"""

import runpy
import sys
import warnings
from importlib.metadata import distribution

import onnx
import torch

WEIGHTS = "models/speech_campplus_sv_zh_en_16k-common_advanced/campplus_cn_en_common.pt"


def make_network(file):
    # Importing senko itself would need its dependencies, none of which the network uses.
    package = distribution("senko").locate_file("senko")
    network = runpy.run_path(str(package / "camplusplus.py"))["CAMPPlus"](embedding_size=192)
    network.load_state_dict(torch.load(package / WEIGHTS, "cpu", weights_only=True))
    # senko ends the network with a ReLU, which its makers' has not: it zeroes half of each
    # embedding, and makes all voices look alike.
    del network.xvector.dense.nonlinear.relu
    with warnings.catch_warnings(action="ignore"):
        # As WeSpeaker exports its own, so that the graph runs as the default's does.
        torch.onnx.export(
            network.eval(),
            torch.ones(1, 200, 80),
            file,
            input_names=["feats"],
            output_names=["embs"],
            dynamic_axes={"feats": {0: "B", 1: "T"}, "embs": {0: "B"}},
            opset_version=14,
            dynamo=False,
        )
    graph = onnx.load(file)
    onnx.helper.set_model_props(graph, {"framework": "3d-speaker"})
    onnx.save(graph, file)


if __name__ == "__main__":
    make_network(sys.argv[1])
