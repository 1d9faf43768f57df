"""RoSE: graph-guided extraction of all the arguments of many events in one pass (Huang et al.)."""

from .attention_rose import RoseSelfAttention
from .configuration_rose import RoseConfig
from .modeling_rose import RoseForMultiEventArgExtraction
from .pipeline_rose import RosePipeline
from .processing_rose import RoseProcessor

__all__ = ["RoseConfig", "RoseForMultiEventArgExtraction", "RosePipeline", "RoseProcessor", "RoseSelfAttention"]
