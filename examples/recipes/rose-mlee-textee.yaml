# RoSE from raw text on MLEE as the TextEE benchmark has it, with the default backbone and rolecall's defaults.
# Give --data-dir the folder of one of the five splits.
model: rose
dataset: mlee-textee
backbone: FacebookAI/roberta-base

sweep:
  # TextEE's TI, TC, AI, AC, AI+ and AC+
  keys: [trg_i, trg_c, arg_i_unattached, arg_c_unattached, arg_i_pooled, arg_c_pooled]

paper:  # Huang et al., arXiv 2311.09562
  test_events: 867  # in split 1
  preprocessing: TextEE's tokenised windows, without the arguments that are themselves events.
  departures:
    - A base backbone, where the published systems have large ones.
    - A run scores one split, and the published figures are means over the five.
  scores:  # from raw text
    TagPrime: {trg_c: 79.0, arg_c_unattached: 65.2, arg_c_pooled: 60.3}
    DyGIE++: {trg_c: 78.2, arg_c_unattached: 57.8, arg_c_pooled: 54.4}
    DEGREE in two steps: {trg_c: 70.4, arg_c_unattached: 49.6, arg_c_pooled: 42.7}
