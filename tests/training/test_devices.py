"""Training and prediction on each kind of device, with random weights.

This needs only torch, transformers, accelerate and scipy. On a bare GPU machine, from the checkout:

    PYTHONPATH=.:tests python -m unittest -v test_devices
"""

import tempfile
import unittest
from pathlib import Path

import cases
import tiny
import torch
from torch.overrides import TorchFunctionMode
from torch.testing import assert_close
from transformers import AutoConfig, Trainer, TrainingArguments

import rolecall
from rolecall.training.hardware import device_fields
from rolecall_core.precision import computes_bf16
from rolecall_core.schema import derive_schema

GOLD = [cases.CASES["plain"], cases.CASES["no event"]]
SCHEMA = derive_schema(GOLD)


def untrained(kind, folder):
    if kind == "rose":
        tokenizer, shape = tiny.tokenizer("roberta"), AutoConfig.from_pretrained(tiny.save_encoder(folder))
        config = rolecall.RoseConfig.from_backbone(shape, schema=SCHEMA, cross_attention=True)
        return rolecall.RoseForMultiEventArgExtraction(config), rolecall.RoseProcessor(tokenizer, config)
    tokenizer, shape = tiny.generator_tokenizer(), AutoConfig.from_pretrained(tiny.save_generator(folder))
    opens, closes = tokenizer.convert_tokens_to_ids(["<extra_id_0>", "<extra_id_1>"])
    config = rolecall.NorEventGenConfig(schema=SCHEMA, backbone=shape.to_dict(), open_id=opens, close_id=closes)
    return rolecall.NorEventGenForEventGeneration(config), rolecall.NorEventGenProcessor(tokenizer, config)


class HostReads(TorchFunctionMode):
    """Counts the calls that make the host wait for a tensor's values."""

    count = 0

    def __torch_function__(self, func, types, args=(), kwargs=None):
        self.count += func.__name__ in ("cpu", "item", "tolist", "nonzero", "__bool__", "__int__", "__float__")
        return func(*args, **kwargs or {})


class OnCpu(unittest.TestCase):
    device = "cpu"

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_both_models_learn_with_gradient_checkpointing_and_predict_in_each_precision(self):
        for kind in "rose", "noreventgen":
            model, processor = untrained(kind, self.folder / kind)
            fields = device_fields({"use_cpu": self.device == "cpu"})
            self.assertEqual(fields["bf16"], computes_bf16(self.device))
            fields |= {"max_steps": 120, "learning_rate": 5e-3, "activation_checkpointing": True, "disable_tqdm": True}
            arguments = TrainingArguments(self.folder / f"{kind}-out", save_strategy="no", **fields)
            trainer = Trainer(
                model, arguments, processor.collate, processor.training_rows(GOLD), processing_class=processor
            )
            trainer.train()
            trainer.save_model()
            pipeline = rolecall.load(arguments.output_dir, device="cpu" if self.device == "cpu" else None)
            self.assertEqual((model.device.type, pipeline.model.device.type), (self.device, self.device))
            for precision in ["auto", "fp32", "bf16"][: 2 + computes_bf16(self.device)]:
                found = pipeline(GOLD, precision=precision)
                self.assertEqual([*map(tiny.spans, found)], [*map(tiny.spans, GOLD)])

    def test_roses_loss_reads_the_device_once_and_equals_the_cpus(self):
        model, processor = untrained("rose", self.folder)
        expected, batch = model(**processor(GOLD)).loss, processor(GOLD).to(self.device)
        model.to(self.device)
        with HostReads() as reads:
            loss = model(**batch).loss
            loss.backward()
        self.assertEqual(reads.count, 1)
        assert_close(loss.cpu(), expected, rtol=1e-3, atol=1e-3)


@unittest.skipUnless(torch.cuda.is_available(), "there is no CUDA device")
class OnCuda(OnCpu):
    device = "cuda"

    def test_roberta_large_at_batch_4_and_512_tokens_fits_in_24_gb(self):
        from benchmarks.paper_size import train_two_steps

        torch.cuda.reset_peak_memory_stats()
        train_two_steps("cuda")
        self.assertLess(torch.cuda.max_memory_reserved(), 24e9)
