"""Having a trained writer carry a text on, as it was trained to, with a context that moves when it is full."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, replace

from outwright.models.protocol import Completion, Request, Sampling, TokenRequest
from outwright.prompts.frames import Frame, Framer
from outwright.text.sentences import ends_sentence, sentence_spans
from outwright.text.words import count_words
from outwright.writing.conversations import token_room
from outwright.writing.prose import at_sentence_end

SAMPLING = Sampling(temperature=0.8, top_p=0.95)
"""A repetition penalty scales logits, and gpt2's lie near -100: it would never write "the" or a stop twice."""
_HALF_A_SENTENCE = 8
_FALSE_STARTS = 8

Generate = Callable[[Sequence[Request], Sampling], list[Completion]]
_Asking = Generator[tuple[TokenRequest, Sampling], Completion, str]
_Writing = Generator[tuple[TokenRequest, Sampling], Completion, None]


@dataclass(frozen=True)
class Job:
    """One text to write."""

    points: Sequence[str]
    opening: str = ""
    language: str = "en"
    words: Sequence[int] | None = None
    """Each point's share of the length. Without it, the model ends each answer itself."""
    kept: Sequence[str | None] = ()
    """Under outline control, the snippets that are already written."""
    on_answer: Callable[[int, str], None] | None = None


def write_answers(jobs: Sequence[Job], framer: Framer, generate: Generate) -> list[list[str]]:
    """What follows each job's opening: a snippet for each point or, without outline control, one text.

    The jobs advance together, so that the model gets batches.
    """
    answers: list[list[str]] = [[] for _ in jobs]
    writings = [_text(job, framer, found) for job, found in zip(jobs, answers, strict=True)]
    waiting = {writing: asked for writing in writings if (asked := next(writing, None))}
    while waiting:
        sampling = next(iter(waiting.values()))[1]
        batch = [writing for writing, asked in waiting.items() if asked[1] == sampling]
        requests = [waiting.pop(writing)[0] for writing in batch]
        for writing, completion in zip(batch, generate(requests, sampling), strict=True):
            try:
                waiting[writing] = writing.send(completion)
            except StopIteration:
                continue
    return answers


def _text(job: Job, framer: Framer, answers: list[str]) -> _Writing:
    def add(answer: str) -> None:
        answers.append(answer)
        if job.on_answer:
            job.on_answer(len(answers) - 1, answer)

    earlier = framer.opening(job.opening)
    if not framer.recipe.by_point:
        words = None if job.words is None else sum(job.words)
        add((yield from _answer(framer.whole(job.points, earlier), framer, words, job.language)))
        return
    for point in job.points:
        framer.point(point, ())  # One that is too long should fail before any work is spent.
    surplus = 0
    for number, point in enumerate(job.points):
        frame, answer = framer.point(point, earlier), job.kept[number] if job.kept else None
        if answer is None and job.words is None:
            answer = yield from _answer(frame, framer, None, job.language)
        elif answer is None and job.words:
            share = job.words[number]
            answer = yield from _answer(frame, framer, max(share - surplus, share // 2), job.language)
            surplus += count_words(answer) - share
        add(answer or "")
        earlier = framer.after(frame, framer.encode(answers[-1]))


def _answer(frame: Frame, framer: Framer, words: int | None, language: str) -> _Asking:
    """To the model's own end, or to the sentence end nearest `words`."""
    recipe, text, false_starts = framer.recipe, "", 0
    left = recipe.longest * 3 // 2 + 1 if words is None else 2 * token_room(words, language)
    cue = recipe.cue_opening if recipe.by_point else ""
    sampling = replace(SAMPLING, endless=words is not None)
    while left > 0 and false_starts < _FALSE_STARTS:
        is_enough = _enough(text, words)
        prompt = frame.prompt(framer.encode(text), left)
        room = min(left, frame.context - len(prompt))
        request = TokenRequest((), room, stop=_either(cue, is_enough), tokens=prompt, source=frame.source)
        completion = yield request, sampling
        new = (
            completion.text.partition(cue)[0].rstrip() if cue and cue in completion.text else completion.text
        )
        text, left = text + new, left - completion.completion_tokens
        false_starts += not new.strip()
        if is_enough(new):
            return text.rstrip()
        if words is None and not completion.truncated:
            # A point must have some text.
            return text.rstrip() if count_words(text) else (yield from _answer(frame, framer, 1, language))
    return _to_sentence_end(text, language)


def _enough(before: str, words: int | None) -> Callable[[str], bool]:
    """Whether an answer that is `before` and then some more has its `words`, and can stop there."""
    if words is None:
        return lambda _: False
    lacking = max(1, words - _HALF_A_SENTENCE) - count_words(before)
    # A quotation that is never closed must not keep the text going.
    return lambda more: (
        ends_sentence(more[-60:])
        and (over := count_words(more) - lacking) >= 0
        and (at_sentence_end(before + more) or over > 4 * _HALF_A_SENTENCE)
    )


def _either(cue: str, is_enough: Callable[[str], bool]) -> Callable[[str], bool]:
    return lambda more: bool(cue and cue in more) or is_enough(more)


def _to_sentence_end(text: str, language: str) -> str:
    """Without a last sentence that the token limit broke off."""
    spans = sentence_spans(text, language)
    return text[: spans[-2][1]] if len(spans) > 1 and not ends_sentence(text) else text.rstrip()
