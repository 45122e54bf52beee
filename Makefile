BIN := .venv/bin

.PHONY: typecheck
# mypy can't follow the folder mapping in setup.cfg, so it reads a tree of links.
typecheck:
	@mkdir -p build/typing/teamgym && find build/typing/teamgym -xtype l -delete
	@ln -sfn $(filter-out %/__pycache__,$(wildcard $(CURDIR)/core/*)) $(addprefix $(CURDIR)/,baselines envs scripts tasks wrappers) build/typing/teamgym/
	MYPYPATH=build/typing $(BIN)/mypy --strict -p teamgym
