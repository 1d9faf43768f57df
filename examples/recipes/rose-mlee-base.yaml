# RoSE on MLEE with rolecall's defaults and its default backbone, for given triggers.
model: rose
dataset: mlee
backbone: FacebookAI/roberta-base
num_train_epochs: 12
set: {trigger_head: false}

sweep:
  ablations: [use_roge, use_roif]
  given_triggers: true
  keys: [arg_i_in_order, arg_c_in_order, arg_c]

paper:
  test_events: 2200
  preprocessing: The official standoff files, whose test split has 2,206 events.
  departures:
    - A base-size backbone, with the windows, prompts and training of docs/rose.md, and no cross-attention.
    - It trains on the train split alone, and keeps the best epoch on validation.
