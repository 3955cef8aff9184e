# Every target does its own set-up. The checkout may have any name.

PYTHON ?= python3
MATRIX ?= 2.16 2.18 2.21
# The one Python that all of those releases of ansible-core support.
MATRIX_PYTHON ?= $(shell for python in python3.12 "$${PYENV_ROOT:-$$HOME/.pyenv}"/versions/3.12*/bin/python; do \
	"$$python" -c '' 2>/dev/null && echo "$$python" && break; done)
JOBS ?= 2

# Without cached bytecode, each start of Ansible takes several times as long.
unexport PYTHONDONTWRITEBYTECODE
# What newer releases of cryptography say about ansible-core's own imports.
export PYTHONWARNINGS ?= ignore:DSA is deprecated

LINK := .collections/ansible_collections/nodename/kube
REQUIREMENTS := $(wildcard requirements/*.txt) meta/ee-requirements.txt
DEV := .venv/.ready $(LINK)
DEV_TARGETS := lint test-fast test-molecule test-cluster test-failures test-lifecycle test-platforms test-versions \
	test-kubespray kubernetes bench generate

# $(call install,PYTHON,PIP ARGUMENTS) fills the virtual environment that the target lies in.
define install
	@echo "Setting up $(@D)"
	@test -x $(@D)/bin/pip || "$(1)" -m venv $(@D)
	@$(@D)/bin/python -m pip install -qq --disable-pip-version-check --no-compile $(2)
	@touch $@
endef

.PHONY: help demo test matrix dist $(DEV_TARGETS)
.NOTPARALLEL:
.PRECIOUS: .venv-%/.ready

$(DEV_TARGETS): export PATH := $(CURDIR)/.venv/bin:$(PATH)
$(DEV_TARGETS): export ANSIBLE_COLLECTIONS_PATH := $(CURDIR)/.collections

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1:/p' Makefile | awk -F: '{ printf "%-14s %s\n", $$1, $$2 }'

demo: .venv-demo/.ready $(LINK) ## Run the playbooks on sample hosts that are folders
	@.venv-demo/bin/python -m demo

test: lint test-fast test-molecule test-cluster ## Run the next four

lint: $(DEV) ## ruff, mypy and ansible-lint
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/ansible-lint

test-fast: $(DEV) ## Unit and integration tests
	.venv/bin/pytest -n $(JOBS) --dist worksteal --durations 10 -m "not slow" tests/unit tests/integration

test-molecule: $(DEV) ## The Molecule scenario
	cd tests && ../.venv/bin/molecule test

test-cluster: $(DEV) ## Real kubeadm clusters, where this machine can run them
	.venv/bin/pytest -n 2 --dist loadgroup --durations 10 tests/cluster

test-failures: $(DEV) ## Each step of a workflow fails or is killed in turn. Too long for `make test`
	.venv/bin/pytest -n $(JOBS) -m slow tests/integration

test-lifecycle: $(DEV) ## A real cluster that loses and replaces nodes. Too long for `make test`
	.venv/bin/pytest --durations 10 tests/lifecycle

test-platforms: $(DEV) ## A real cluster with dnf, a reboot, CoreDNS and no inventory. Too long for `make test`
	.venv/bin/pytest --durations 10 tests/platforms

test-versions: $(DEV) ## A real cluster that is upgraded across three minor versions. Too long for `make test`
	.venv/bin/pytest tests/versions

test-kubespray: $(DEV) .venv-kubespray/.ready ## The whole playbooks of the checkout in KUBESPRAY_DIR. Too long for `make test`
	.venv/bin/pytest --durations 10 tests/kubespray

generate: $(DEV) ## Write the settings into docs/settings.md and the argument specs
	PYTHONPATH=.collections .venv/bin/python -m scripts.generate

kubernetes: $(DEV) ## Fetch the Kubernetes programs ahead of the tests
	.venv/bin/python -m tests.support.kubernetes

matrix: $(MATRIX:%=matrix-%) ## The integration tests on other releases of ansible-core

matrix-%: .venv-%/.ready $(LINK)
	.venv-$*/bin/python -m pytest -n $(JOBS) --dist worksteal -m "not peers and not slow" tests/integration \
		$(foreach name,packaging python38,--ignore tests/integration/test_$(name).py)

bench: $(DEV) ## Benchmarks beside amazon.aws and kubernetes.core
	.venv/bin/python -m tests.benchmarks

dist: .venv-demo/.ready ## Build the tarball into dist/
	.venv-demo/bin/ansible-galaxy collection build --force --output-path dist

$(LINK):
	@mkdir -p $(@D)
	@ln -sfn ../../.. $@

.venv/.ready: $(REQUIREMENTS)
	$(call install,$(PYTHON),-r requirements/dev.txt)

.venv-demo/.ready: $(REQUIREMENTS)
	$(call install,$(PYTHON),-r requirements/run.txt)

.venv-kubespray/.ready: $(if $(KUBESPRAY_DIR),$(KUBESPRAY_DIR)/requirements.txt)
	$(if $(KUBESPRAY_DIR),,$(error Set KUBESPRAY_DIR to a checkout of kubespray 2.31))
	$(call install,$(PYTHON),-r "$(KUBESPRAY_DIR)/requirements.txt")

.venv-%/.ready: $(REQUIREMENTS)
	$(if $(MATRIX_PYTHON),,$(error Python 3.12 is neither on PATH nor in pyenv. Set MATRIX_PYTHON))
	$(call install,$(MATRIX_PYTHON),-r requirements/test.txt "ansible-core==$*.*")
