# One process for each GPU of one machine. Give their number with --num_processes.
# Without GPUs, the processes train together on the CPU.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 1
num_processes: 2
