# RoSE on ACE05 with the paper's settings (its Tables 1 and 2). It needs a GPU, and has not been run at this size.
model: rose
dataset: ace05
backbone: FacebookAI/roberta-large
learning_rate: 2e-5
new_weights_factor: 1
per_device_train_batch_size: 4
max_steps: 10000
warmup_steps: 0.1
weight_decay: 0.01
max_grad_norm: 5
train_sampling_strategy: random
swap_fillers: 0
join_sentences: 0
train_word_embeddings: true
set: {
  window_words: 0, context_sentences: 0, max_span_words: 10, cross_attention: true,
  # What rolecall adds to the paper is off.
  tie_prompts: false, slot_embeddings: false, event_embeddings: false, sort_shared_triggers: false,
  trigger_head: false, token_dropout: 0, argument_threshold: 0, sibling_threshold: 1, use_attributes: false,
}

sweep:
  seeds: [22, 42, 66, 99, 111, 1234]
  ablations: [use_roge, use_prior, use_intra_prior, use_inter_prior, use_caf, use_roif]
  given_triggers: true
  keys: [arg_i_in_order, arg_c_in_order]

paper:
  test_events: 403
  scores: {arg_i_in_order: 77.5, arg_c_in_order: 75.8}
  preprocessing: >-
    Give --data-dir a copy in EEQA's form, one sentence a record, which has the paper's 403 test events.
    The LDC's raw files and the other preprocessed forms keep other events, so their scores do not compare.
  departures:
    - Prompts are generated from the schema. The paper's are written sentences, which a --schema file can supply.
    - Both priors come from the training split alone, the GAT is trained, and gold outside a window counts as missed.
    - Equation 8 divides by its sum, and takes no softmax. See docs/rose.md.
