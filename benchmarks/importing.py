"""Times `factkeep beliefs import` on a price sheet: new, unchanged, and with a tenth of its prices changed.

python -m benchmarks.importing [--beliefs 100000]
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

_ATTRIBUTES = 4


def sheet(rows: int, edition: int) -> str:
    lines = (
        f"Lamp K{at},${10 + at % 900 + edition * (at % 10 == 0)}.50,{1 + at % 40} kg,{1 + at % 5} years,Hub D{at % 70}"
        for at in range(rows)
    )
    return "\n".join(("Product,Price,Weight,Warranty,Warehouse", *lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beliefs", type=int, default=100_000)
    beliefs = parser.parse_args().beliefs
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "prices.csv")
        command = [sys.executable, "-m", "factkeep", "beliefs", "import", str(path), "--data-dir", folder, "--json"]
        for name, edition in (("new", 0), ("unchanged", 0), ("changed", 1)):
            path.write_text(sheet(beliefs // _ATTRIBUTES, edition))
            start = time.perf_counter()
            report = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
            seconds = time.perf_counter() - start
            counts = ", ".join(f"{report[kind]:,} {kind}" for kind in ("added", "superseded", "unchanged"))
            print(f"{name:<10} {seconds:6.1f} s {report['read'] / seconds:8,.0f} beliefs/s  {counts}")
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"processor time {usage.ru_utime + usage.ru_stime:.1f} s, largest process {usage.ru_maxrss / 1024:,.0f} MiB")


if __name__ == "__main__":
    main()
