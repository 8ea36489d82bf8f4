# A thin layer over CMake. Each goal first installs the Debian or Ubuntu packages that it lacks.
#
#   make               an optimised build/treadle, and both libraries
#   make demo          build, then print a table and write a picture
#   make test          build, then run every test
#   make test-dotnet   pack the C# binding, then lint and test it from its packages
#   make test-windows  cross-build for Windows, LLVM included, then run every test under wine
#   make cross         cross-build for Windows, macOS and AArch64, and run under wine what needs no LLVM
#   make bench         time treadle beside whichever peers are installed
#   make lint          check the format, and run the linters
#   make sanitize      the tests under ASan and UBSan, and the thread pool's under TSan
#   make dist          the self-contained packages, in dist/; or dist-linux or dist-windows alone
#   make test-dist     use the packages that are in dist/ on bare systems
#   make package       build/treadle_*.deb, which uses this system's libraries
#   make install       into PREFIX, by default /usr/local

BUILD ?= build
PREFIX ?= /usr/local
CMAKE_FLAGS ?=
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

VENV := $(BUILD)/venv
CTEST := ctest --output-on-failure --no-tests=error --parallel $(JOBS)
TEST_FLAGS := -DTREADLE_TESTS=ON -DTREADLE_PYTHON=$(abspath $(VENV))/bin/python $(CMAKE_FLAGS)
SANITIZE := cmake -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Sanitize $(TEST_FLAGS)
SOURCES = git ls-files --cached --others --exclude-standard
WINDOWS_ONLY := src/base/windows src/d3d11 tests/windows

.PHONY: all demo test test-windows cross bench lint sanitize package install clean configure-tests configure-windows
.PHONY: dist dist-linux dist-windows test-dist test-dotnet
.NOTPARALLEL:

all:
	@tools/install-packages build
	@tools/build-dependencies host
	@cmake -G Ninja -B $(BUILD) --log-level=WARNING $(CMAKE_FLAGS)
	@cmake --build $(BUILD) --target treadle_products

demo: all
	$(BUILD)/treadle run examples/raw-buffer/thread_ids.fx --groups 2 Ids=zeros:160 --as Ids=ThreadIds -o Ids
	$(BUILD)/treadle run examples/unity/julia.compute Result=zeros:960x540 -o Result=$(BUILD)/julia.png
	@echo "The picture is $(BUILD)/julia.png"

configure-tests: $(VENV)/installed
	@tools/install-packages build drivers test package
	@tools/build-dependencies host
	@cmake -G Ninja -B $(BUILD) --log-level=WARNING $(TEST_FLAGS)

test: configure-tests
	@cmake --build $(BUILD)
	$(CTEST) --test-dir $(BUILD)

test-dotnet: all $(VENV)/installed
	TREADLE_BUILD=$(BUILD) dotnet/tool $(VENV)/bin/python -B -m pytest -q -p no:cacheprovider tests/dotnet

configure-windows: $(VENV)/installed
	@tools/install-packages build drivers windows python
	@tools/configure-windows $(BUILD)/windows $(TEST_FLAGS)

test-windows: all
	@tools/install-packages build windows
	@tools/build-llvm-windows
	@$(MAKE) --no-print-directory configure-windows
	@cmake --build $(BUILD)/windows
	$(CTEST) --test-dir $(BUILD)/windows

cross: all configure-tests configure-windows
	@cmake --build $(BUILD)/windows
	$(CTEST) --test-dir $(BUILD)/windows
	$(VENV)/bin/python tools/compile_elsewhere.py $(BUILD) $(BUILD)/windows

bench: all $(VENV)/installed
	@tools/install-packages drivers bench
	$(VENV)/bin/python bench/compare.py $(BUILD)/treadle $(BENCH_FLAGS)

lint: configure-tests configure-windows
	@tools/install-packages lint
	$(SOURCES) '*.c' '*.h' '*.cpp' | xargs clang-format --dry-run --Werror
	$(SOURCES) '*.c' '*.cpp' $(WINDOWS_ONLY:%=':!%') | xargs -P $(JOBS) -n 4 clang-tidy -p $(BUILD) --quiet
	$(SOURCES) $(WINDOWS_ONLY:%='%/*.c') | xargs -P $(JOBS) -n 4 clang-tidy -p $(BUILD)/windows --quiet \
		--extra-arg=--target=x86_64-w64-windows-gnu --extra-arg=-Wno-ignored-attributes
	tools/lint-scripts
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

dist: dist-linux dist-windows
	$(VENV)/bin/python editors/vscode/pack_vsix.py dist
	dotnet/tool $(VENV)/bin/python dotnet/pack.py dist \
		linux-x64=$$(find $(BUILD)/linux/stage/python -name 'libtreadle.so*' -type f) \
		win-x64=$$(find $(BUILD)/windows/stage/python -name treadle.dll)

dist-linux: $(VENV)/installed
	@tools/install-packages build package
	tools/dist linux $(BUILD)/linux $(VENV)/bin/python

dist-windows: $(VENV)/installed
	@tools/install-packages build windows
	tools/dist windows $(BUILD)/windows $(VENV)/bin/python

test-dist: $(VENV)/installed
	@tools/install-packages test-dist
	$(VENV)/bin/python -B -m pytest -q -rs -p no:cacheprovider tests/packages

package: all
	@tools/install-packages package
	cd $(BUILD) && cpack -G DEB

install: all
	cmake --install $(BUILD) --prefix $(PREFIX)

clean:
	rm -rf $(BUILD) dist

$(VENV)/installed: tools/requirements.txt
	@tools/install-packages python
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	@touch $@
