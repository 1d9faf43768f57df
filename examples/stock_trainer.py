"""Train either model with a stock trainer, keep its best step by F1, and score that with an `evaluate` metric.

python examples/stock_trainer.py rose sentence-transformers/all-MiniLM-L6-v2 DATA out
python examples/stock_trainer.py noreventgen google-t5/t5-small DATA out

DATA has a train and a validation split.
"""

import sys

import evaluate
from transformers import Seq2SeqTrainer, Seq2SeqTrainingArguments, Trainer, TrainingArguments, pipeline

import rolecall


def main(kind: str, backbone: str, dataset: str, folder: str, steps: str = "2000", rate: str = "3e-4") -> None:
    data = rolecall.load_dataset(dataset)
    model, processor = rolecall.new_model(kind, backbone, data["train"])
    trainer_class, arguments_class = (
        (Trainer, TrainingArguments) if kind == "rose" else (Seq2SeqTrainer, Seq2SeqTrainingArguments)
    )
    arguments = arguments_class(
        folder,
        max_steps=int(steps),
        learning_rate=float(rate),
        warmup_steps=0.1,
        eval_strategy="steps",
        eval_steps=0.25,
        save_steps=0.25,
        metric_for_best_model="arg_c",
        load_best_model_at_end=True,
    )
    trainer = trainer_class(
        model=model,
        args=arguments,
        train_dataset=processor.training_rows(data["train"]),
        eval_dataset=[],  # rows for a validation loss, which F1 does not need
        data_collator=processor.collate,
        processing_class=processor,
    )
    trainer.add_callback(rolecall.EventCallback(trainer, data["validation"]))
    trainer.train()
    trainer.save_model()

    extract = pipeline("event-extraction", model=folder, trust_remote_code=True)
    metric = evaluate.load(rolecall.metric_path("arg_c"))
    print(metric.compute(predictions=extract(data["validation"]), references=data["validation"]))


if __name__ == "__main__":
    main(*sys.argv[1:])
