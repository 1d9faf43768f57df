# Launch on every machine, each with its own --machine_rank, and with the first machine's --main_process_ip.
# --output-dir must be on storage that all of them share.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 2
num_processes: 8  # the GPUs of all the machines
machine_rank: 0
main_process_ip: 127.0.0.1
main_process_port: 29500
rdzv_backend: static
same_network: true
