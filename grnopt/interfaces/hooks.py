"""The pluggy hooks."""

import pluggy

hookspec = pluggy.HookspecMarker("grnopt")
hookimpl = pluggy.HookimplMarker("grnopt")
