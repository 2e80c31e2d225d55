#!/usr/bin/env bash
# Every check and timing that needs an NVIDIA card. Usage: benchmarks/on_card.sh DATA_FOLDER
set -euo pipefail
data=$(realpath "${1:?give the folder of public instances}")
cd "$(dirname "$0")/.."
python=${PYTHON:-python3}

nvidia-smi --query-gpu=name,driver_version --format=csv,noheader
# Without a card the tests would be skipped, and that must not pass for success.
"$python" -c 'from samplers.cuda import open_device; open_device()'
"$python" -m pytest -q -n 8 tests/samplers/cuda/test_kernels.py tests/samplers/cuda/test_card.py
for tool in memcheck racecheck initcheck synccheck; do
  compute-sanitizer --tool "$tool" --error-exitcode 1 "$python" -m pytest -q tests/samplers/cuda/test_kernels.py | tail -n 2
done
"$python" -m benchmarks "$data" gpu
