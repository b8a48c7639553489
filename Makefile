# Each target does its own set-up. docs/setup.md says what that involves.
BUILD ?= build
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
export PATH := $(CURDIR)/.deps/bin:$(PATH):$(CURDIR)/.deps/conda/bin

# These reach the program as they were typed: neither make nor a shell reads them.
unexport FILTER DB
export ADDRBENCH_DB := $(value DB)
export ADDRBENCH_FILTER := $(value FILTER)

# One more than there are processors, since some tests mostly wait.
CTEST = ctest --output-on-failure --parallel $$(($(JOBS) + 1))

# A failed configure leaves no cache, or what it found would outlast its cure.
define compile
cmake -S . -B $(1) --log-level=WARNING $(2) $(CMAKE_FLAGS) >/dev/null || { rm -f $(1)/CMakeCache.txt; exit 1; }
MAKEFLAGS= cmake --build $(1) --parallel $(JOBS) -- --no-print-directory
endef

.PHONY: all bench test test-sanitize setup offline-kit instruction-table variable-table doc-charts repeatability clean

all: setup
	@$(call compile,$(BUILD))

bench:
	@scripts/bench.sh $(BUILD)

test:
	@scripts/setup.sh --tests
	@$(call compile,$(BUILD),-DADDRBENCH_TESTS=ON)
	cd $(BUILD) && $(CTEST)

# The quick tests again, under ASan and UBSan.
test-sanitize:
	@scripts/setup.sh --tests
	@$(call compile,$(BUILD)-sanitize,-DADDRBENCH_TESTS=ON -DADDRBENCH_SANITIZE=ON -DCMAKE_BUILD_TYPE=Debug \
	  -DADDRBENCH_TEST_CACHE="$(abspath $(BUILD))/tests/cache")
	cd $(BUILD)-sanitize && $(CTEST) --label-exclude 'gpu|slow'

setup:
	@scripts/setup.sh

offline-kit:
	@scripts/setup.sh --tests
	@$(call compile,$(BUILD),-DADDRBENCH_TESTS=ON)
	@scripts/offline-kit.sh $(BUILD)

# Ten runs in ten processes, and how well they agree. Needs a GPU and Python 3.10.
repeatability: all
	rm -rf $(BUILD)/repeatability && mkdir $(BUILD)/repeatability
	@for i in 0 1 2 3 4 5 6 7 8 9; do \
	  $(BUILD)/addrbench run --db $(BUILD)/repeatability/results.db --out $(BUILD)/repeatability/$$i.json \
	    $${ADDRBENCH_FILTER:+--filter "$$ADDRBENCH_FILTER"} >/dev/null || [ $$? -eq 1 ] || exit; \
	done
	scripts/repeatability.py $(BUILD)/addrbench $(BUILD)/repeatability/*.json

instruction-table:
	@scripts/setup.sh --tests
	@$(call compile,$(BUILD),-DADDRBENCH_TESTS=ON)
	ADDRBENCH_REWRITE=1 $(BUILD)/tests/bin/slow_every_architecture

variable-table:
	@scripts/setup.sh --tests
	@$(call compile,$(BUILD),-DADDRBENCH_TESTS=ON)
	ADDRBENCH_REWRITE=1 $(BUILD)/tests/bin/test_built_in_files

# Redraws the charts in docs/charts, and the guide in docs/findings.md, from the published runs.
doc-charts: all
	rm -rf $(BUILD)/published
	$(BUILD)/addrbench report h100 h200 --db $(BUILD)/share/addrbench/published.db --out $(BUILD)/published
	set -- $(BUILD)/published/charts/window-map-*.svg && cp $$1 $(BUILD)/published/charts/window-map.svg
	for chart in docs/charts/*.svg; do cp $(BUILD)/published/charts/$${chart##*/} $$chart || exit; done
	sed -n '/^- /,/^!/{/^!/q;p}' $(BUILD)/published/report.md >$(BUILD)/published/guide.md
	sed -i '/^<!-- guide/,/^<!-- end of guide/{//!d}; /^<!-- guide/r $(BUILD)/published/guide.md' docs/findings.md

clean:
	rm -rf $(BUILD) $(BUILD)-sanitize
