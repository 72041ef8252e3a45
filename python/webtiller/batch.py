"""A flow or a task for every row of a table. `docs/batches.md` describes it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Unpack

from ._binary import name_binary
from ._bridge import Call, Json, awaited, blocking
from ._native import Handle
from .chat import ChatModel, ModelSpec
from .results import Usage, Variables
from .session import FilePath, SessionOptions

if TYPE_CHECKING:
    from .vault import Vault


@dataclass(frozen=True, slots=True)
class BatchSummary:
    """The counts cover earlier runs of the batch too, and `usage` this one."""

    rows: int
    succeeded: int
    failed: int
    uncertain: int
    pending: int
    usage: Usage
    stopped_before: str | None = None
    """After a dry run: the step that would have been the row's first write, if it has one."""


def _run_batch(
    flow_or_task: FilePath,
    input: FilePath,
    output: FilePath,
    *,
    concurrency: int = 4,
    rate: float | None = None,
    retry: Sequence[Literal["failed", "uncertain"]] = (),
    dry_run: bool = False,
    variables: Variables | None = None,
    llm: ChatModel | str | None = None,
    url: str | None = None,
    vault: Vault | None = None,
    **session: Unpack[SessionOptions],
) -> Call[BatchSummary]:
    """The same call resumes a batch that was cut off. Other keywords are those of `Session`."""

    def parse(wire: Json) -> BatchSummary:
        usage = Usage(**wire.pop("usage"))
        return BatchSummary(**wire, usage=usage)

    name_binary()
    spec = None if llm is None else ModelSpec(llm)
    arguments = {
        "job": flow_or_task,
        "input": input,
        "output": output,
        "concurrency": concurrency,
        "rate": rate,
        "retry": retry,
        "dry_run": dry_run,
        "variables": variables or {},
        "model": spec and spec.wire,
        "url": url,
        "session": {**session, "vault": vault and vault.vault_id},
    }
    handle = Handle()
    call = Call(
        handle, "run_batch", {**arguments, "run": ""}, parse, spec.callbacks if spec else {}
    )
    call.wind_down = Call(handle, "steer", {"command": "stop", "run": ""}, bool).run
    return call


run_batch, arun_batch = blocking(_run_batch), awaited(_run_batch)
