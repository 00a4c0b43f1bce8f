"""The mixed work of "make chaos" and "make soak": a chore for each feature."""

import itertools

from .capacity import Joiner, Pull
from .guards import Hook, Privacy, Rate, SavedHook, TokenRate
from .jobs import Schedule, Webhook
from .knowledge import Lesson, Memory, Source
from .missions import Approval, Budget, Cancel, Delegation, Expectation, Failure, Fork, Swarm
from .plans import Batch, Eval, Plan, Procedure
from .records import Backup, Erasure, Evidence, Export
from .sharing import Mesh, Template, Token, Upload
from .streams import Browse, Gateway, McpServer, Socket, Stream
from .tools import Code, CodeMap, Fetch, Mcp, Message, Script, Table
from .voice import LiveVoice, Speech

CHORES = (
    *(Delegation, Swarm, Approval, Budget, Cancel, Failure, Expectation, Fork),
    *(Plan, Procedure, Batch, Eval, Schedule, Webhook),
    *(Code, CodeMap, Fetch, Mcp, Message, Table, Memory, Source, Lesson),
    *(Browse, Gateway, McpServer, Socket, Stream, Speech, LiveVoice),
    *(Mesh, Template, Token, Upload, Backup, Erasure, Evidence, Export),
    *(Script, Hook, SavedHook, Rate, TokenRate, Privacy, Pull, Joiner),
)


def rounds(kinds, dice, apart=lambda kind: 1):
    """Yields each kind once in a shuffled round, or once in so many, without end."""
    for number in itertools.count() if kinds else ():
        due = [kind for kind in kinds if number % apart(kind) == 0]
        yield from dice.sample(due, len(due))
