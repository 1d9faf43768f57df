# RoSE on MLEE with the default backbone, on a schedule that a CPU can finish.
model: rose
dataset: mlee
backbone: FacebookAI/roberta-base
num_train_epochs: 12
join_sentences: 0

sweep:
  ablations: [use_roge, use_roif]
  given_triggers: true
  keys: [arg_i_in_order, arg_c_in_order, arg_c, raw_trg_c, raw_arg_c]

paper:
  test_events: 2200
  preprocessing: The official standoff files, whose test split has 2,206 events.
  departures:
    - A smaller backbone, short windows, prompts tied to their triggers, a trigger head, and no cross-attention.
    - It trains on the train split alone, and keeps the best epoch on validation.
