# RoSE on CASIE at a size for two CPU cores: MiniLM, with rolecall's defaults.
model: rose
dataset: casie
backbone: sentence-transformers/all-MiniLM-L6-v2

sweep:
  ablations: [use_roge, use_roif]
  given_triggers: true
  keys: [arg_i_in_order, arg_c_in_order, arg_c, raw_trg_c, raw_arg_c]

paper:
  test_events: null
  preprocessing: Whole articles with their offsets repaired, in rolecall's splits, whose test split has 811 events.
  departures:
    - A small backbone, short windows, prompts tied to their triggers, a trigger head, and no cross-attention.
    - Neither paper uses CASIE, so there is no score to compare with.
