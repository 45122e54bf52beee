"""Python imports this as it starts. If it is to run pytest, a fork of the runner takes over."""

import sys

if sys.orig_argv[1:3] == ["-m", "pytest"] or sys.orig_argv[1:2] == ["/opt/env/bin/pytest"]:
    import teamgym_hand_over

    teamgym_hand_over.hand_over()
