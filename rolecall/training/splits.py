"""Which documents a run trains on, and which it validates on."""

import logging
from typing import NamedTuple

from dataset_scripts.io.label_spellings import Spellings
from rolecall.data.held_out import doubt_about, hold_out
from rolecall.data.repeats import KnownTexts
from rolecall.data.training_data import TrainingData, describe, trained_digests
from rolecall_core.errors import RolecallError
from rolecall_core.record import CHECKED

from .plan import Labelled, Run

logger = logging.getLogger("rolecall")


class Splits(NamedTuple):
    training: Labelled  # the weakly labelled documents come last
    validation: Labelled
    weak: int  # how many of those there are
    data: TrainingData  # what the checkpoint remembers of them all
    doubt: str  # why validation scores are not to be trusted, if they are not


def split_data(run: Run, earlier: TrainingData | None) -> Splits:
    """`earlier` is of the model that training goes on from."""
    weak = _weak_labels(run)
    train, validation, is_held_out = _labelled_splits(run, earlier)
    held_out, given = (validation.records, []) if is_held_out else ([], validation.records)
    if doubt := doubt_about(validation.records, trained_digests(earlier)):
        logger.warning(
            "The validation scores are not to be trusted: %s. The model will not be calibrated. Validate on new "
            "documents that a person has checked, and mark those with yes under %s.",
            doubt,
            CHECKED,
        )
    data = describe(train.records, held_out, given, weak=weak.records, labelled=run.corpus.records(), earlier=earlier)
    training = Labelled([*train.records, *weak.records], [*train.places, *weak.places])
    return Splits(training, validation, len(weak.records), data, doubt)


def _labelled_splits(run: Run, earlier: TrainingData | None) -> tuple[Labelled, Labelled, bool]:
    corpus = run.corpus
    wanted = [corpus.split(name) for name in run.train_splits]
    splits = {name: Labelled(records, corpus.places[name]) for name, records in corpus.splits.items()}
    chosen = {name: split for name, split in splits.items() if any(split.records is records for records in wanted)}
    train = Labelled(*([item for part in parts for item in part] for parts in zip(*chosen.values(), strict=True)))
    if "validation" in chosen:
        logger.info("The validation split is trained on, so nothing is held out and the last step is kept.")
        return train, Labelled([], []), False
    if corpus.splits.get("validation"):
        return train, splits["validation"], False
    total = len(train.records)
    if held_out := hold_out(train.records, earlier):
        logger.info(
            "There is no validation split, so %d of the %d documents are held out as one.", len(held_out), total
        )
    else:
        logger.info("There is no validation split and too few documents to hold one out, so the last step is kept.")
    return train.select(sorted(set(range(total)).difference(held_out))), train.select(held_out), True


def _weak_labels(run: Run) -> Labelled:
    """A text that the corpus has, in any split, keeps the corpus's labels and that split alone."""
    if not run.weak_labels:
        return Labelled([], [])
    own, offered = (
        [
            pair
            for corpus in side
            for name in corpus.splits
            for pair in zip(corpus.places[name], corpus.splits[name], strict=True)
        ]
        for side in ([run.corpus], run.weak_labels)
    )
    known = KnownTexts(record for _, record in own)
    if not (kept := [(place, record) for place, record in offered if record not in known]):
        raise RolecallError(
            f"Every weakly labelled document repeats a text of {run.corpus.name}. Give --weak-labels other texts."
        )
    repeats = len(offered) - len(kept)
    left_out = f" Left out {repeats:,} that repeat a training, validation or test text." * bool(repeats)
    logger.info("Adding %s weakly labelled documents.%s", f"{len(kept):,}", left_out)
    Spellings().unify([*own, *kept])
    return Labelled([record for _, record in kept], [place for place, _ in kept])
