PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python
export PATH := $(PATH):$(CURDIR)/build/bin

.PHONY: demo test docs trainers other-installs lint typecheck bench linked sandbox programs

demo: sandbox .venv/core
	@$(BIN)/teamgym demo

test: programs .venv/all
	.ci/with-docker $(BIN)/pytest -q -n 2 --dist loadfile

docs: .venv/all
	$(BIN)/sphinx-build --quiet --fail-on-warning --conf-dir docs/site . build/site

trainers: sandbox .venv/all linked
	.ci/trainers

other-installs: sandbox .venv/core
	@.ci/packages proot
	.ci/with-docker .ci/other-installs

lint: .venv/all linked
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PYTHONPATH=build/typing $(BIN)/lint-imports --no-cache

typecheck: linked
	MYPYPATH=build/typing $(BIN)/mypy --strict -p teamgym

# Static tools can't follow the folder mapping in setup.cfg, so they read a tree of links.
linked:
	@mkdir -p build/typing/teamgym && find build/typing/teamgym -xtype l -delete
	@ln -sfn $(filter-out %/__pycache__,$(wildcard $(CURDIR)/core/*)) \
		$(addprefix $(CURDIR)/,baselines envs scripts tasks wrappers) build/typing/teamgym/

bench: programs .venv/all
	.ci/with-docker env -u PYTHONDONTWRITEBYTECODE $(BIN)/python -m benchmarks

sandbox:
	@.ci/packages bwrap:bubblewrap git
	@bwrap --unshare-all --ro-bind / / --proc /proc true 2>/dev/null || .ci/packages proot

programs: sandbox .venv/all
	@.ci/browser
	@.ci/packages valgrind node:nodejs ps:procps proot \
		g++ go:golang-go ruby php:php-cli tsc:node-typescript \
		/usr/share/fonts/truetype/dejavu:fonts-dejavu-core \
		/usr/lib/$$(uname -m)-linux-gnu/libatomic.so.1:libatomic1

$(BIN)/uv:
	@.ci/make-venv $(PYTHON)

.venv/core: setup.cfg | $(BIN)/uv
	@echo "Installing teamgym in .venv"
	@$(INSTALL) --editable .
	@touch $@

# pip installs torch, so that a local wheel or a CPU index in its configuration is used.
.venv/all: setup.cfg | $(BIN)/uv
	@echo "Installing teamgym and its extras in .venv"
	@$(BIN)/pip install --quiet torch==2.13.0
	@$(INSTALL) --editable '.[bench,dev,docs,mcp,openenv,ray,train,trl,web]'
	@touch $@
