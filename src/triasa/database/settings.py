"""Parsing and validating the settings as users type them."""

from collections.abc import Callable
from typing import Any, NamedTuple

from triasa.core.errors import UsageError

COUNT_UNKNOWN_CHOICES = ("precomputed", "all", "none")
FALLBACK_CHOICES = ("tripeptide", "terminus", "esa", "none")


class _SettingRule(NamedTuple):
    parse: Callable[[str], Any]
    is_valid: Callable[[Any], bool]
    description: str


def _parse_decimal(text: str) -> float:
    return float(text.replace(",", "."))


def _create_choice_rule(choices: tuple[str, ...]) -> _SettingRule:
    return _SettingRule(str.lower, choices.__contains__, f"one of {', '.join(choices)}")


_RULES = {
    "min_count": _SettingRule(int, lambda count: 0 <= count < 2**31, f"an integer from 0 to {2**31 - 1}"),
    "max_resolution": _SettingRule(
        _parse_decimal, lambda resolution: 0 < resolution < float("inf"), "a positive number of Å"
    ),
    "count_unknown": _create_choice_rule(COUNT_UNKNOWN_CHOICES),
    "fallback": _create_choice_rule(FALLBACK_CHOICES),
    "floor": _SettingRule(_parse_decimal, lambda fraction: 0 <= fraction <= 1, "a number from 0 to 1"),
}


def normalise_setting_name(key: str) -> str:
    name = key.strip().lower().replace("-", "_")
    if name not in _RULES:
        raise UsageError(f"no setting is named {key!r}; there are {', '.join(_RULES)}")
    return name


def parse_setting(key: str, value: object) -> tuple[str, Any]:
    """The column name and typed value of one setting."""
    name = normalise_setting_name(key)
    rule = _RULES[name]
    try:
        if rule.is_valid(parsed_value := rule.parse(str(value).strip())):
            return name, parsed_value
    except ValueError:
        pass
    raise UsageError(f"{name} must be {rule.description}, got {value!r}")
