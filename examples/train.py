"""`rolecall train`, as a script for `accelerate launch` or `torchrun`.

accelerate launch --config_file examples/accelerate/several-gpus.yaml examples/train.py RECIPE.yaml --output-dir out
"""

import sys

from rolecall.cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
