# A thin layer over CMake. Each goal first installs the Debian or Ubuntu packages that it lacks.
#
#   make           an optimised build/treadle, and both libraries
#   make demo      build, then print a table and write a picture
#   make test      build, then run every test
#   make bench     time treadle beside whichever peers are installed
#   make lint      check the format, and run the linters
#   make sanitize  the tests under ASan and UBSan, and the thread pool's under TSan
#   make package   build/treadle_*.deb
#   make install   into PREFIX, by default /usr/local

BUILD ?= build
PREFIX ?= /usr/local
CMAKE_FLAGS ?=
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

VENV := $(BUILD)/venv
CTEST := ctest --output-on-failure --no-tests=error --parallel $(JOBS)
TEST_FLAGS := -DTREADLE_TESTS=ON -DTREADLE_PYTHON=$(abspath $(VENV))/bin/python $(CMAKE_FLAGS)
SANITIZE := cmake -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Sanitize $(TEST_FLAGS)
SOURCES = git ls-files --cached --others --exclude-standard

.PHONY: all demo test bench lint sanitize package install clean configure-tests
.NOTPARALLEL:

all:
	@tools/install-packages build
	@cmake -G Ninja -B $(BUILD) --log-level=WARNING $(CMAKE_FLAGS)
	@cmake --build $(BUILD) --target treadle_products

demo: all
	$(BUILD)/treadle run examples/raw-buffer/thread_ids.fx --groups 2 Ids=zeros:160 --as Ids=ThreadIds -o Ids
	$(BUILD)/treadle run examples/unity/julia.compute Result=zeros:960x540 -o Result=$(BUILD)/julia.png
	@echo "The picture is $(BUILD)/julia.png"

configure-tests: $(VENV)/installed
	@tools/install-packages build drivers test package
	@cmake -G Ninja -B $(BUILD) --log-level=WARNING $(TEST_FLAGS)

test: configure-tests
	@cmake --build $(BUILD)
	$(CTEST) --test-dir $(BUILD)

bench: all $(VENV)/installed
	@tools/install-packages drivers bench
	$(VENV)/bin/python bench/compare.py $(BUILD)/treadle $(BENCH_FLAGS)

lint: configure-tests
	@tools/install-packages lint
	$(SOURCES) '*.c' '*.h' '*.cpp' | xargs clang-format --dry-run --Werror
	$(SOURCES) '*.c' '*.cpp' | xargs -P $(JOBS) -n 4 clang-tidy -p $(BUILD) --quiet
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/ruff check .
	$(SOURCES) '*.py' ':!tests' ':!*test_*.py' ':!*conftest.py' | xargs -r $(VENV)/bin/mypy --strict

sanitize: configure-tests
	@$(SANITIZE) -B $(BUILD)/address -DTREADLE_SANITIZE=address,undefined
	@cmake --build $(BUILD)/address
	$(CTEST) --test-dir $(BUILD)/address
	@$(SANITIZE) -B $(BUILD)/thread -DTREADLE_SANITIZE=thread
	@cmake --build $(BUILD)/thread --target thread_tests
	$(CTEST) --test-dir $(BUILD)/thread --label-regex threads

package: all
	@tools/install-packages package
	cd $(BUILD) && cpack -G DEB

install: all
	cmake --install $(BUILD) --prefix $(PREFIX)

clean:
	rm -rf $(BUILD)

$(VENV)/installed: tools/requirements.txt
	@tools/install-packages python
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	@touch $@
