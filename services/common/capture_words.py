"""Words in a capture that both its hashing and its readers must know."""

import re

# What stands in for a value that was not measured.
PLACEHOLDERS = frozenset({"", "unstable", "unsupported", "skipped", "not available", "error", "excluded"})
# Patterns run over no more than this, so that a padded name cannot hold up a service.
LONGEST_NAME = 512
GRAPHICS_WORD = re.compile(r"[\w.]+")
# These name the route to the GPU, which a browser or driver update changes, and not the GPU.
GRAPHICS_STACK = re.compile(
    r"angle|opengl|es|engine|metal|renderer|vulkan|mesa|core|profile|driver|unspecified|version|inc\.?"
    r"|corporation|or|similar|r|tm|(direct3d|d3d)\w*|[vp]s_\w*|0x\w*|\d+\..*"
)
