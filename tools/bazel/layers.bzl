"""The folders of gtest_parallel/, and all that each may include.

Bazel's dependencies and visibility come from here, and a test holds the includes against it.
"""

LAYERS = {
    "bridge": [],
    "model": ["bridge", "json"],
    "os": ["symbols"],
    "protocol": ["model"],
    "preload": ["os"],
    "config": ["model", "os", "json", "re2"],
    "history": ["model", "os", "json"],
    "footprint": ["model", "os", "re2"],
    "code": ["os", "footprint", "re2"],
    "stacks": ["model", "os", "re2"],
    "discovery": ["model", "os", "re2"],
    "discovery/ctest": ["bridge", "model", "os", "config", "discovery", "json", "re2"],
    "schedule": ["model"],
    "supervise": ["model", "schedule", "re2"],
    "report": ["model", "json", "re2"],
    "report/files": ["model", "os", "report", "json", "re2"],
    "report/console": ["model", "os", "report", "report/files"],
    "report/ctest": ["model", "os", "report/console", "report/files"],
    "report/page": ["model", "report"],
    "report/merge": ["model", "os", "report", "report/files"],
    "worker": ["bridge", "model", "os", "protocol"],
    "drivers": ["model", "os", "protocol", "preload", "discovery", "schedule", "supervise", "re2"],
    "drivers/linked": ["model", "os", "protocol", "drivers"],
    "drivers/stock": ["model", "os", "protocol", "preload", "discovery", "supervise", "drivers", "json", "re2"],
    "drivers/command": ["model", "os", "preload", "config", "discovery", "discovery/ctest", "drivers", "drivers/stock"],
    "coordinator": [
        "model", "os", "protocol", "preload", "config", "history", "footprint", "discovery", "schedule",
        "supervise",
        "report", "report/files", "report/console", "report/page", "drivers", "stacks",
    ],
    "entry": [
        "bridge", "model", "os", "protocol", "config", "discovery", "supervise", "worker",
        "drivers", "drivers/linked", "coordinator", "re2",
    ],
    "programs": [
        "bridge", "model", "os", "protocol", "config", "discovery", "discovery/ctest", "report/files",
        "history", "report/console", "report/merge", "report/page", "drivers", "drivers/linked", "drivers/stock",
        "drivers/command", "coordinator", "entry", "report/ctest", "code", "re2",
    ],
}
