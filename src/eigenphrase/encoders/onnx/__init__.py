"""The default back end: SigLIP as graphs for ONNX Runtime."""
