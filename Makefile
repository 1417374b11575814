BIN = .venv/bin
JOBS ?= breakout pong mountain_car throughput commands logging checkpoints \
	long_logs sweeps own_environments large_reports marking any_env homework any_env_times
# Gymnasium's own choice. It needs your system's swig and a C++ compiler; the swig from pip fails.
BOX2D = box2d-py

.PHONY: run test test-windows lint bench notebooks outputs

run: .venv/installed
	$(BIN)/dqn reproduce

notebooks: .venv/installed
	$(BIN)/python -m pip install --quiet --editable ".[notebooks]"
	$(BIN)/jupyter lab --LabApp.default_url=/lab/tree/notebooks

# Runs the notebooks afresh, and stores their outputs in them.
outputs: .venv/installed
	rm -rf notebooks/runs notebooks/zh/runs
	$(BIN)/python notebooks/course/twins.py
	$(BIN)/jupyter execute --inplace notebooks/*.ipynb notebooks/zh/*.ipynb

# A few tests take a minute, so a worker with nothing left takes over the other's queue.
test: .venv/installed
	$(BIN)/pytest -n 2 --dist worksteal

# Wine needs pipes, not a terminal or a file, for Python's output.
test-windows: .venv/installed
	bash .ci/wine install
	for page in 936 1252; do \
		bash -o pipefail -c "bash .ci/wine $$page -m pytest tests/test_windows.py </dev/null 2>&1 | cat" || exit; \
	done

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/installed .venv-peers/installed
	$(BIN)/pip install --quiet --no-deps $(BOX2D)
	$(BIN)/python benchmarks/bench.py $(JOBS)
	$(BIN)/python benchmarks/plot.py

.venv/installed: setup.cfg .python-version
	@sh .ci/venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

.venv-peers/installed:
	@sh .ci/venv .venv-peers
	.venv-peers/bin/pip install --quiet torch stable-baselines3 ale-py opencv-python-headless pygame-ce
	.venv-peers/bin/pip install --quiet --no-deps $(BOX2D)
	touch $@
