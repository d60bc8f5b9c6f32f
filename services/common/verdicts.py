"""What the detector and policy must agree on."""

from ..v1.detector_pb2 import LIKENESS_CONTRADICTION, LIKENESS_SPOOFED

# The results of a comparison that lower the browser whose key signed the fingerprint.
VERDICTS = (LIKENESS_CONTRADICTION, LIKENESS_SPOOFED)
