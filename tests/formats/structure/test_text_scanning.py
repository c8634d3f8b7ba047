import math
import random
import re

import pytest

from triasa.core.compilation import kernel
from triasa.formats.structure.text_scanning import load_word, match_equal_bytes, parse_number, view_text

NUMBER = re.compile(r" *[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)? *")


@kernel
def scan_text(text, start, end):
    return load_word(text, start), match_equal_bytes(text, start, 1), parse_number(text, start, end)


def test_wide_loads_stop_at_the_end_of_the_array():
    data = bytes(random.Random(0).choices([1, 2], k=100))
    text = view_text(data + b"\1" * 100)[:100]
    for offset in range(180):
        word, mask, _ = scan_text(text, offset, offset)
        assert word == int.from_bytes(data[offset : offset + 8], "little")
        assert mask % 2**64 == sum((byte == 1) << index for index, byte in enumerate(data[offset:][:64]))


def generate_fields(generator):
    for _ in range(10_000):
        field = f"{generator.uniform(-1, 1) * 10 ** generator.randint(0, 5):{generator.choice('18')}.3f}"
        yield field
        index = generator.randrange(len(field))
        yield field[:index] + generator.choice(" +-.e/:09\xb0") + field[index + 1 :]
        yield "".join(generator.choices(" +-.eE0123456789", k=generator.randint(0, 6)))


def test_parse_number_equals_float():
    for field in generate_fields(random.Random(0)):
        actual = scan_text(view_text(b"77" + field.encode("latin-1") + b"77"), 2, 2 + len(field))[2]
        if not NUMBER.fullmatch(field):
            assert math.isnan(actual), field
        elif abs(float(field)) < 1e300:
            assert actual == pytest.approx(float(field), rel=1e-15, abs=1e-290), field
        else:
            assert abs(actual) > 1e290, field
