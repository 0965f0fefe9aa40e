"""Fail if a crate has stopped re-exporting an item of another crate that its release re-exported.

cargo-semver-checks sees only the items that a crate defines itself. Much of engram-loop's API is
defined in the crates below it, so a lost `pub use` would pass unnoticed.

Usage: python reexports.py RELEASED_RUSTDOC_JSON CURRENT_RUSTDOC_JSON
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any


def main(released: Path, current: Path) -> int:
    """Print each public path that is gone, and return the exit code."""
    missing = public_paths(released) - public_paths(current)
    for path in sorted(missing):
        print(f"{path} is public in the release, and is gone or hidden", file=sys.stderr)
    return 1 if missing else 0


def public_paths(rustdoc_json: Path) -> set[str]:
    """Return the path of everything that the public modules of a crate define or re-export."""
    crate = json.loads(rustdoc_json.read_text())
    root = crate["index"][str(crate["root"])]
    return set(paths_in_module(crate["index"], root, root["name"]))


def paths_in_module(index: dict[str, Any], module: Any, prefix: str) -> Iterator[str]:
    """Yield the public paths in a module and in the modules below it."""
    for item_id in module["inner"]["module"]["items"]:
        item = index[str(item_id)]
        if item["visibility"] != "public" or is_hidden(item):
            continue
        name = item["name"]
        definition = item
        is_glob = False
        if "use" in item["inner"]:
            use = item["inner"]["use"]
            name = use["name"]
            # The index lacks the items of other crates.
            definition = index.get(str(use["id"]), item)
            is_glob = use["is_glob"]
        if is_hidden(definition):
            continue
        path = prefix if is_glob else f"{prefix}::{name}"
        if "module" in definition["inner"]:
            yield from paths_in_module(index, definition, path)
        yield path


def is_hidden(item: Any) -> bool:
    """Tell whether an item is marked `#[doc(hidden)]`."""
    return "#[doc(hidden)]" in json.dumps(item["attrs"])


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))
