# NorEventGen on EDEN with the paper's settings. It needs a GPU, and has been run on neither EDEN nor North-T5.
# Table 2 is `--ablate translate_labels`, and Table 4 is `--ablate use_triggers`.
model: noreventgen
dataset: eden
backbone: north/t5_base_NCC
learning_rate: 6e-6
per_device_train_batch_size: 16
num_train_epochs: 25
train_sampling_strategy: random
set: {constrained: false, translate_labels: true, use_triggers: true, use_attributes: false}

sweep:
  ablations: [translate_labels, use_triggers]
  match: text
  keys: [trg_i, trg_c, evt_c, arg_i_unattached, arg_c_unattached]

paper:
  test_events: 881
  scores: {trg_i: 61.7, trg_c: 58.1, arg_i_unattached: 45.2, arg_c_unattached: 42.9}
  preprocessing: Give --data-dir the corpus's train, dev and test files. Each sentence is one input.
  departures:
    - The Norwegian labels are model-written, and may differ from the paper's.
    - The paper names no schedule, weight decay or seed. These are rolecall's defaults.
    - The best epoch is chosen on validation data by offsets. Only the final scores are matched by text.
    - NorT5, the paper's best backbone, is --backbone ltg/nort5-base --trust-remote-code, and has never been run.
    - The paper's larger North-T5 is --backbone north/t5_large_NCC.
