# SPDX-License-Identifier: GPL-2.0
"""An ordinary mix of Python: JSON, regular expressions, sorting, recursion."""

import json
import re
import sys


def fibonacci(n: int) -> int:
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


for _ in range(int(sys.argv[1])):
    text = json.dumps([{"id": i, "name": f"item{i * 7919 % 1000}"}
                       for i in range(5000)])
    sorted(json.loads(text), key=lambda item: str(item["name"]))
    re.findall(r'"item(\d+)"', text)
    fibonacci(22)
