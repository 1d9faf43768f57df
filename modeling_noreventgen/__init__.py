"""NorEventGen: an encoder-decoder that writes a sentence's events as a bracketed record (You et al.)."""

from .configuration_noreventgen import NorEventGenConfig
from .modeling_noreventgen import NorEventGenForEventGeneration
from .pipeline_noreventgen import NorEventGenPipeline
from .processing_noreventgen import NorEventGenProcessor

__all__ = ["NorEventGenConfig", "NorEventGenForEventGeneration", "NorEventGenPipeline", "NorEventGenProcessor"]
