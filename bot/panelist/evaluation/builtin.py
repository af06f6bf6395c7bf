"""The built-in metrics. Every command loads this module, so NumPy is imported only when one runs."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from panelist.evaluation import answers, ngrams, rubrics
from panelist.evaluation.rubrics import Rubric
from panelist.metrics import Instruments, Marks, Metric, Sample, Vectors
from panelist.plugin import hookimpl


@hookimpl
def register_metrics() -> Iterator[Metric]:
    yield Metric("vendi", "The effective number of different items, the task's direction removed", _vendi)
    yield Metric("distance", "Mean cosine distance between items, the task's direction removed", _distance)
    yield Metric(
        "relevance", "Mean cosine to the task; a check on variety won by drifting off it", _relevance
    )
    for n in (1, 2, 3):
        for name, measure, meaning in (
            ("distinct", ngrams.distinct, f"The share of {n}-grams that differ"),
            ("entropy", ngrams.entropy, f"The entropy of the {n}-grams, in nats"),
        ):
            score = partial(_of_words, partial(measure, n=n))
            yield Metric(f"{name}-{n}", meaning, score, Metric.kinds if n == 2 else ())
    yield Metric(
        "self-bleu",
        "Each item's BLEU-4 against the others",
        partial(_of_words, ngrams.self_bleu),
        higher_is_better=False,
    )

    yield Metric("kl", "Smoothed word KL divergence from the corpus, in nats", _kl, needs="corpus")
    yield Metric("novelty", "1 − the highest cosine to a chunk of the corpus", _novelty, needs="corpus")
    yield Metric("volume", "Gain in log det of the corpus's embedding covariance", _volume, needs="corpus")
    yield Metric("surprisal", "Mean token surprisal in nats, if the server tells", _surprisal, kinds=())

    for rubric in (rubrics.ORIGINALITY, rubrics.ELABORATION, rubrics.FEASIBILITY):
        yield Metric(rubric.name, rubric.help, partial(_each, rubric), ("ideas",), "judge")
    for rubric in (rubrics.FLUENCY, rubrics.FLEXIBILITY):
        yield Metric(rubric.name, rubric.help, partial(_count, rubric), ("ideas",), "judge")
    for rubric in rubrics.STORY:
        yield Metric(rubric.name, rubric.help, partial(_each, rubric), ("stories",), "judge")
    yield Metric("caption", rubrics.CAPTION.help, partial(_each, rubrics.CAPTION), ("captions",), "judge")

    yield Metric("accuracy", "The share of exact answers", _accuracy, ("problems",))


async def _of_words(
    measure: Callable[[Sequence[str]], float | None], sample: Sample, _: Instruments
) -> Marks:
    value = await asyncio.to_thread(measure, sample.items)
    return () if value is None else value


async def _apart_from_task(sample: Sample, instruments: Instruments) -> Vectors:
    from panelist.evaluation import geometry

    task, *items = await instruments.embed([sample.task, *sample.items])
    return geometry.without(items, task)


async def _vendi(sample: Sample, instruments: Instruments) -> Marks:
    from panelist.evaluation import geometry

    return geometry.vendi(await _apart_from_task(sample, instruments)) if len(sample.items) > 1 else ()


async def _distance(sample: Sample, instruments: Instruments) -> Marks:
    from panelist.evaluation import geometry

    return (
        geometry.mean_distance(await _apart_from_task(sample, instruments)) if len(sample.items) > 1 else ()
    )


async def _relevance(sample: Sample, instruments: Instruments) -> Marks:
    from panelist.evaluation import geometry

    task, *items = await instruments.embed([sample.task, *sample.items])
    return [1 - distance for distance in geometry.distances_from(items, [task])]


async def _kl(sample: Sample, instruments: Instruments) -> Marks:
    return await _of_words(partial(ngrams.kl_divergence, corpus=instruments.corpus), sample, instruments)


async def _with_corpus(sample: Sample, instruments: Instruments) -> tuple[Vectors, Vectors]:
    vectors = await instruments.embed([*sample.items, *instruments.corpus])
    return vectors[: len(sample.items)], vectors[len(sample.items) :]


async def _novelty(sample: Sample, instruments: Instruments) -> Marks:
    from panelist.evaluation import geometry

    return await asyncio.to_thread(geometry.distances_from, *await _with_corpus(sample, instruments))


async def _volume(sample: Sample, instruments: Instruments) -> Marks:
    from panelist.evaluation import geometry

    return await asyncio.to_thread(geometry.volume_gain, *await _with_corpus(sample, instruments))


async def _surprisal(sample: Sample, instruments: Instruments) -> Marks:
    found = await asyncio.gather(*map(instruments.logprobs, sample.items))
    return [-sum(logprobs) / len(logprobs) if logprobs else None for logprobs in found]


async def _each(rubric: Rubric, sample: Sample, instruments: Instruments) -> Marks:
    works = (rubrics.quoted(sample.task, item) for item in sample.items)
    return await asyncio.gather(
        *(
            instruments.rate(rubric.text, work, rubric.lowest, rubric.highest, sample.pictures)
            for work in works
        )
    )


async def _count(rubric: Rubric, sample: Sample, instruments: Instruments) -> Marks:
    # In alphabetical order, so that a method's own ranking neither shows nor matters.
    work = rubrics.quoted(sample.task, *sorted(sample.items))
    return [await instruments.rate(rubric.text, work, rubric.lowest, len(sample.items))]


async def _accuracy(sample: Sample, _: Instruments) -> Marks:
    return float(answers.is_right(sample.items[0], sample.key, sample.task)) if sample.key else ()
