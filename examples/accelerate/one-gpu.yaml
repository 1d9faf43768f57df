# Precision is left to training, which takes bf16 where the GPU has it.
compute_environment: LOCAL_MACHINE
distributed_type: "NO"
num_machines: 1
num_processes: 1
