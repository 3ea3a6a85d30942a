"""What an update or a replacement does to a resource's attributes. Alike instances share one of these."""

from typing import Any

from bot.terraform.reading.differences import Difference, difference, differences
from bot.terraform.reading.values import UNKNOWN, Path, at

# Computed attributes that repeat another, with the provider's defaults added.
_ECHOES = {"tags_all": "tags", "effective_labels": "labels", "terraform_labels": "labels"}


class Edit:
    def __init__(self, old: dict[str, Any], new: dict[str, Any], replace_paths: list[Path], replaces: bool) -> None:
        self.old, self.new = old, new
        """Cleaned, and cut down to the attributes that differ."""
        self._causes = [Difference(path, at(old, *path), at(new, *path)) for path in replace_paths]
        readable = [self._readable(path) for path in replace_paths]
        self.forcing = self._forcing(readable)
        """At least one difference for each path that forces replacement."""
        self.others = self._others(readable, replaces)
        """The other differences worth reading."""

    @property
    def causes(self) -> list[Difference]:
        """Each path that forces replacement, as Terraform gives it, with the values there."""
        return [difference(*cause) for cause in self._causes]

    def _forcing(self, readable: list[Path]) -> list[Difference]:
        found: dict[tuple[Path, bool], Difference] = {}
        for (_, old, new), shown in zip(self._causes, readable, strict=True):
            inside = list(differences(old, new, shown))
            # A replaced set of blocks has computed parts too, and they are not the cause.
            known = [item for item in inside if item.new is not UNKNOWN]
            found |= {(item.path, item.old is None): item for item in known or inside or [difference(shown, old, new)]}
        return list(found.values())

    def _others(self, forced: list[Path], replaces: bool) -> list[Difference]:
        whole = {path[0] for path in forced if len(path) == 1}
        old, new = self.old, self.new
        found = [
            item
            for key in sorted((old | new).keys() - whole)
            for item in differences(old.get(key), new.get(key), (key,))
        ]
        if not found:
            return found
        if replaces:  # the new object's computed attributes and unset defaults are no news
            found = [
                item
                for item in found
                if item.new is not UNKNOWN
                and (item.new is not None or item.old)
                and not any(item.path[: len(path)] == path[: len(item.path)] for path in forced)
            ]
        paths = {item.path for item in found}
        return [item for item in found if (_ECHOES.get(str(item.path[0])), *item.path[1:]) not in paths]

    def _readable(self, path: Path) -> Path:
        if 0 not in path:
            return path

        def lone(depth: int) -> bool:
            lists = (at(side, *path[:depth]) for side in (self.old, self.new))
            return all(len(items) <= 1 for items in lists if isinstance(items, list))

        return tuple(step for depth, step in enumerate(path) if step != 0 or not lone(depth))
