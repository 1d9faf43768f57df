"""The `rolecall` command. Its modules import torch only inside the commands that need it."""
