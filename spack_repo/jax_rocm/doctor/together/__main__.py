"""Takes the all-reduce's size in bytes, the time limit, and the doctor's other options."""

import sys

from ...common.command_line import exit_status
from ...guard.ranks import own_rank
from . import leader, meeting
from .member import Task


def main() -> int:
    rank, (size, seconds, *options) = own_rank(), sys.argv[1:]
    assert rank
    task = Task(rank, meeting.find(rank), options, int(size), int(seconds))
    return leader.run(task, "--json" in options)


sys.exit(exit_status(main))
