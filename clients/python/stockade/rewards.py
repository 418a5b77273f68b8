"""Reward functions in the shapes that verl and TRL call. A sample that cannot be scored raises `Unscored`.

The server reads the ground truth and finds the code, by the same rules as `stockade score`.
"""

from __future__ import annotations

import asyncio
import difflib
import math
import warnings
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, Optional

from stockade.client import Client
from stockade.transport import Rejected, Unscored

Rewards = list[Optional[float]]
OnUnscored = Literal["raise", "mean", "none"]


def _text_of(completion: Any) -> str:
    """A conversation's last message, whose content may be a list of parts."""
    content = completion if isinstance(completion, str) else completion[-1].get("content")
    if content is None or isinstance(content, str):
        return content or ""
    return "".join(part if isinstance(part, str) else part.get("text") or "" for part in content)


def _is_missing(truth: Any) -> bool:
    """As in a row of another task, in a mixed set. pandas writes NaN for None."""
    return truth is None or (isinstance(truth, float) and math.isnan(truth))


def reward(client: Client, completion: Any, ground_truth: Any, continuous: bool = False, *,
           limits: Mapping[str, Any] | None = None, max_cases: int | None = None,
           tests_box: str | None = None) -> float:
    """1 if every case passes, or with `continuous` the share that do."""
    report = client.score(ground_truth, _text_of(completion), limits=limits and dict(limits),
                          max_cases=max_cases, tests_box=tests_box, stop_on_failure=not continuous)
    if tests_box is None and report.get("tests_box") == "shared":
        warnings.warn("some tests had to run in the sample's own process, where it can tamper with them. "
                      'Pass tests_box="shared" to accept that, or "separate" to leave such rows unscored')
    return float(report["score"] if continuous else report["verdict"] == "accepted")


def compute_score(data_source: Any, solution_str: str, ground_truth: Any, extra_info: Any = None, *,
                  url: str | None = None, continuous: bool = False, limits: Mapping[str, Any] | None = None,
                  max_cases: int | None = None, tests_box: str | None = None,
                  without_truth: float | None = None, **others: Any) -> float:
    """For verl's custom_reward_function. verl needs a number for each row, so None cannot skip one."""
    for name in others:  # verl adds arguments of its own, so only a near miss is an error
        for meant in difflib.get_close_matches(name, compute_score.__kwdefaults__ or (), cutoff=0.8):
            raise TypeError(f"compute_score has no argument '{name}'. Did you mean '{meant}'?")
    if _is_missing(ground_truth):
        if without_truth is not None:
            return float(without_truth)
        raise Rejected(f"a row of {data_source!r} has no ground truth. Give it to another reward function, "
                       "or set without_truth in reward_kwargs to the reward for such rows", "invalid_request")
    return reward(Client(url), solution_str, ground_truth, continuous, limits=limits, max_cases=max_cases,
                  tests_box=tests_box)


async def compute_score_async(*arguments: Any, **keywords: Any) -> float:
    """`compute_score`, for an event loop."""
    return await asyncio.to_thread(compute_score, *arguments, **keywords)


@dataclass
class _Batch:
    client: Client
    column: str
    continuous: bool
    jobs: int
    on_unscored: OnUnscored
    limits: Mapping[str, Any] | None
    max_cases: int | None
    tests_box: str | None

    def score_one(self, completion: Any, truth: Any) -> float | None:
        if _is_missing(truth):
            return None
        try:
            return reward(self.client, completion, truth, self.continuous, limits=self.limits,
                          max_cases=self.max_cases, tests_box=self.tests_box)
        except Unscored as failure:
            if self.on_unscored == "raise":
                raise
            warnings.warn(f"a sample has no reward: {failure}", RuntimeWarning)
            return None

    def score(self, completions: Sequence[Any], **columns: Any) -> Rewards:
        if len(columns.get(self.column, ())) != len(completions):
            raise Rejected(f"the dataset needs a column '{self.column}'", "invalid_request")
        with ThreadPoolExecutor(self.jobs) as pool:
            rewards = list(pool.map(self.score_one, completions, columns[self.column]))
        if self.on_unscored != "mean":
            return rewards
        return _with_means(rewards, [repr(each) for each in columns.get("prompts", columns[self.column])])


def _with_means(rewards: Rewards, prompts: list[str]) -> Rewards:
    """The mean of its group gives a sample no advantage, and no disadvantage."""
    groups = defaultdict(list)
    for prompt, each in zip(prompts, rewards):
        if each is not None:
            groups[prompt].append(each)
    return [sum(groups[prompt]) / len(groups[prompt]) if each is None and prompt in groups else each
            for prompt, each in zip(prompts, rewards)]


async def _in_thread(function: Callable[..., Rewards], /, *arguments: Any, **keywords: Any) -> Rewards:
    return await asyncio.to_thread(function, *arguments, **keywords)


def _named(method: Callable[..., Any]) -> Any:
    """Unlike a closure, it can be pickled. TRL logs it under its name."""
    function: Any = partial(method)
    function.__name__ = "stockade_reward"
    return function


def trl_reward(client: Client | None = None, *, column: str = "ground_truth", continuous: bool = False,
               jobs: int = 16, on_unscored: OnUnscored = "raise", limits: Mapping[str, Any] | None = None,
               max_cases: int | None = None, tests_box: str | None = None) -> Callable[..., Rewards]:
    """Makes one of TRL's reward_funcs.

    With "mean", a sample that cannot be scored warns, and gets the mean of those with the same prompt. With
    "none" it gets None, which TRL counts as 0 if there is a second reward function.
    """
    if on_unscored not in ("raise", "mean", "none"):
        raise ValueError('on_unscored must be "raise", "mean" or "none"')
    function: Callable[..., Rewards] = _named(
        _Batch(client or Client(), column, continuous, jobs, on_unscored, limits, max_cases, tests_box).score)
    return function


def trl_reward_async(client: Client | None = None, **options: Any) -> Callable[..., Awaitable[Rewards]]:
    """`trl_reward`, as a coroutine function."""
    function: Callable[..., Awaitable[Rewards]] = _named(partial(_in_thread, trl_reward(client, **options)))
    return function
