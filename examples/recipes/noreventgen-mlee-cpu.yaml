# NorEventGen on MLEE at a size for two CPU cores: t5-small, with rolecall's defaults.
model: noreventgen
dataset: mlee
backbone: google-t5/t5-small

sweep:
  keys: [trg_i, trg_c, arg_c, arg_i_unattached, arg_c_unattached]

paper:
  test_events: null
  preprocessing: The official standoff files, whose test split has 2,206 events. Each sentence is one input.
  departures:
    - The paper does not use MLEE, so there is no score to compare with.
    - A small English backbone, a far higher learning rate, constrained decoding, and spans matched by offsets.
