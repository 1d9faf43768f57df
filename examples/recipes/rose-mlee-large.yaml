# RoSE on MLEE with the paper's backbone and splits, but rolecall's defaults, on a schedule that a CPU can finish.
# It has no trigger head, so it needs given triggers.
model: rose
dataset: mlee
train_splits: [train, validation]
backbone: FacebookAI/roberta-large
num_train_epochs: 10
join_sentences: 0
set: {trigger_head: false}

sweep:
  ablations: [use_roge, use_roif]
  given_triggers: true
  keys: [arg_i_in_order, arg_c_in_order, arg_c]

paper:
  test_events: 2200
  scores: {arg_i_in_order: 75.7, arg_c_in_order: 74.6}
  preprocessing: >-
    The official standoff files, whose test split has 2,206 events. Training is on train plus validation, as for the
    published scores, and keeps the last step.
  departures:
    - Short windows and no cross-attention.
    - Prompts tied to their triggers, slot and event embeddings, and sorted events on a shared trigger.
    - Swapped fillers, token dropout and frozen word embeddings.
    - The argument and sibling thresholds. See docs/rose.md.
    - 1,710 steps of 8 windows, where the paper takes 10,000 of 4.
